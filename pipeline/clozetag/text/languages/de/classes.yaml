# What names and nouns commonly are in German, in the form of en/classes.yaml.
Person Mensch:
  "": Mann Frau Junge Mädchen Kind Freund Freundin Vater Mutter Sohn Tochter Bruder Schwester Held Figur Christ
      Mitglied Anwalt Rechtsanwalt Jurist Arzt Lehrer Lehrerin Unternehmer Manager Soldat Offizier Priester
      Opfer Chef Experte Persönlichkeit Familienname Vorname
  Politiker Politikerin: Präsident Minister Abgeordneter Bürgermeister Kandidat König Diplomat
  Autor Autorin Schriftsteller: Schriftstellerin Dichter Journalist Journalistin Kritiker
  Forscher Wissenschaftler: Professor Physiker Mathematiker Philosoph Ingenieur Historiker Student
  Sportler Spieler Athlet: Spielerin Fußballspieler Fußballer Trainer Stürmer Profi Weltmeister
  Musiker Sänger Sängerin: Komponist
  Schauspieler Schauspielerin: Star
  Künstler Künstlerin Maler: Fotograf Regisseur Architekt
Ort:
  "": Gebiet Standort Gegend
  Land Staat Nation: Republik Königreich Demokratie Reich Mitgliedstaat
  Stadt Gemeinde: Dorf Hauptstadt Großstadt Kleinstadt Metropole Stadtteil Ortsteil Vorort Hafen
  Region Provinz: Bundesland Bundesstaat Landkreis Bezirk Insel Kontinent Halbinsel Landschaft
  Fluss: See Meer Bach
  Berg: Tal Wüste Vulkan Gebirge
  Gebäude Bauwerk: Flughafen Stadion Straße Park Kirche Museum Brücke Bahnhof Schloss Burg
Organisation Institution:
  "": Verband Stiftung Gewerkschaft Rat Ausschuss Bündnis Vereinigung Einrichtung Initiative
  Unternehmen Firma Konzern: Marke Hersteller Bank Tochtergesellschaft Aktiengesellschaft Anbieter
      Fluggesellschaft Restaurant Betrieb
  Verein Mannschaft Team: Klub Club Fußballverein
  Partei: Koalition Fraktion
  Behörde: Amt Ministerium Regierung Armee Gericht Parlament Agentur
  Universität Hochschule: Schule Institut
  Band Gruppe: Duo
  Zeitung Zeitschrift Magazin: Tageszeitung Verlag Sender
Produkt:
  "": Spielzeug Getränk Modell
  Software App: Programm Plattform Website Browser Betriebssystem
  Gerät: Handy Smartphone Computer Kamera Roboter
  Fahrzeug: Auto Schiff Flugzeug
  Waffe: Rakete
Werk Kunstwerk:
  "": Klassiker Gemälde
  Buch Roman: Erzählung
  Gedicht: Drama Stück
  Film: Dokumentation Komödie
  Lied Song: Album Oper
  Sendung Serie: Fernsehserie
  Spiel: ""
Ereignis Veranstaltung:
  "": Feier Feiertag Skandal Krise Revolution Bewegung
  Krieg Schlacht: Konflikt
  Festival: Konzert Fest
  Wettbewerb Turnier: Meisterschaft Rennen Liga
  Konferenz: Treffen Gipfel Messe
  Wahl: Abstimmung
  Sturm: Katastrophe
Sonstiges:
  Nationalität: Volk Minderheit Kultur Stamm
  Sprache: Dialekt Wort
  Religion: Ideologie Gott
  Preis Auszeichnung: Medaille
  Gesetz Vertrag: Abkommen
  Krankheit Erkrankung: Virus Störung
  Währung: Einheit
  Tier: Hund Vogel Pferd Pflanze
  Lebensmittel: Speise
  Planet: Stern
  Titel Beruf: Position Rang
Ding Sache:
  "": Problem Fehler Witz Tatsache Frage Begriff Konzept Prozess Ergebnis Beispiel Weg System Teil Idee
      Thema Faktor Art Form Instrument Erfolg Projekt Ziel Möglichkeit Ausnahme
  Datum Tag Zeit Jahr: Monat Woche Zeitraum Zeitpunkt Termin
  Zahl Menge Betrag Geld Prozent: Ziffer Anzahl Summe Wert
  Ordnungszahl: erste zweite dritte
