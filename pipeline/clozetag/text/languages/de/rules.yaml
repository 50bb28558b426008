# German. rules.py says what each key means.
settings:
  encoder: {backbone: google-bert/bert-base-german-cased}
  events: {template: "In diesem Text geht es um eine [MASK].", null_word: nichts}
  # An article favours the nouns of its gender, so the templates that teach this one have none.
  entities: {pos_model: de_core_news_sm, templates: ["Der [MASK] [TOKEN]."]}
  raw_text: {templates: ["[TOKEN] als [MASK].", "[TOKEN] ([MASK])."]}

sentences:
  closing_quotes: "\"'“‘”’«»‹›"
  opening_quotes: "\"'„‚“‘»«›‹"
  leading: >
    dr prof hr hrn fr frl dipl ing dipl.-ing mag med rer nat phil jur theol habil st hl bzw ca vgl ggf ggfs evtl
    inkl exkl zzgl abzgl bzgl bspw insb insbes sog ehem eigtl geb gest verh gegr stellv stv mind lt gem gg vs
    z.b d.h u.a z.t v.a i.d.r u.u zb kath ev evang röm engl frz franz lat griech ital russ dt allg einschl
    mio mrd mill tsd
  either: >
    usw etc usf co inc corp ltd jr jun sen str pl jh jhd jhdt chr abs abt bd bde hrsg hg aufl anm ff az rn
    std min sek pkt proz tel nr abb tab kap ziff fa gebr bhf hbf lkr krs vors jan feb febr apr jul aug sep sept
    okt nov dez mo di mi do sa al ebd mwst
  before_numbers: art max rd so mär
  ordinal: '(?<![\w:,.])(?:\d{1,3}|\d\d?\.\d\d?|[IVX]{1,5})\Z'
  openers: >
    der die das den dem des ein eine einer einen einem eines er sie es wir ich du ihr man sein seine seinen
    seiner ihre ihren ihrer unser unsere mein meine dies diese dieser dieses diesen diesem dort hier da dann
    danach daher dabei damit dazu dafür darauf daraufhin darin darüber davon davor dadurch deshalb deswegen
    dennoch doch aber und oder denn auch außerdem zudem jedoch allerdings trotzdem so nun jetzt heute gestern
    später zuvor zunächst bisher seitdem inzwischen schon noch nur erst bereits in im an am auf aus bei beim
    mit nach seit von vom vor zu zum zur für gegen ohne um über unter während wegen trotz laut bis durch neben
    als wenn weil ob obwohl dass nachdem was wer wie wo warum wann viele einige alle beide jeder jede kein
    keine nicht andere mehrere weitere bitte insgesamt
  unfinished: >
    der die das den dem des eine einer einen einem eines und oder aber sowie von vom im am zum zur für in bei
    als dass seine ihre

candidates:
  dates:
    letters:
      W: '(?:Montag|Dienstag|Mittwoch|Donnerstag|Freitag|Samstag|Sonnabend|Sonntag)(?:morgen|(?:vor|nach)?mittag|abend|nacht)?/.*'
      M: '(?:Januar|Jänner|Februar|März|April|Mai|Juni|Juli|September|Oktober|November|Dezember)/.*'
      m: '(?:August|(?:Jan|Febr?|Mär|Apr|Jun|Jul|Aug|Sept?|Okt|Nov|Dez)\.)/.*'   # not by themselves
      D: '(?:[0-2]?\d|3[01])\./.*'
      d: '(?:[0-2]?\d|3[01])/.*'
      Y: '(?:1\d|20)\d\d/.*'
      T: '(?: (?i:heute|(?:vor)?gestern|übermorgen) | morgen | (?:[0-2]?\d|3[01])\.(?:0?\d|1[0-2])\.(?:\d\d){0,2}
           | \d{4}-\d\d-\d\d | (?:1\d|20)\d\d[–/-](?:\d\d){1,2} | (?:\d\d)?\d0er-?[Jj]ahren? )/.* | Morgen/ADV/.*'
      Z: '(?:(?:\d\d)?\d0er|\p{L}+ziger)/.*'
      N: '(?:\d{1,4}/.*|\p{L}+/NUM/.*|(?:einem|einer|wenigen|einigen)/.*)'
      L: '(?i:letzte|nächste|vergangene|kommende|vorige|diese)[nmrs]?/.*'
      J: 'Jahren?/.*'
      C: 'Jahrhunderts?/.*'
      U: '(?:Woche|Wochenende|Monats?|Jahr(?:es)?|Quartals?|Frühjahr|Frühling|Sommer|Herbst|Winter)/.*'
      u: '(?:Tagen?|Wochen|Monaten?|Jahrzehnten?)/.*'
      A: '(?:Anfang|Mitte|Ende)/.*'
      v: '[Vv]or/.*'
      i: '[Ii]m/.*'
      e: '(?:Euro|Dollar|Franken|Menschen|Personen|Mitarbeiter\w*|Stellen|Kilometer|Meter|Tonnen|[€$%])/.*'
      ',': ',/.*'
      '.': '\./.*'
      '-': '[-–]/.*'
    pattern: >
      (?<it> (?:W,?)? (?:D-?)? (?:D|d\.) [Mm] Y? | Y-d-d | A[Mm]Y? | [Mm]Y | (?<=i)m | (?:D|d\.)C | ZJ | L[UWMC]
           | v[Nd][UuJ] | A?Y(?![euJ]) | [WMT] )
  proper_nouns:
    letters:
      # Titles, months and days, addresses and markup are part of no name.
      ' ': '(?: (?:Dr|Prof|Hr|Fr|Chr|Mr|Mrs|Ms)\.? | Herrn? | Frau | Sir | Lord | Präsident(?:in|en)? | Professor(?:in)? | König(?:in|s)?
             | Kaiser | Papst | Prinz(?:essin)? | General | Euro | Dollar | EUR | USD | GBP | CHF | Uhr
             | (?:www\.|http).* | .*[_@<>=].* )/.*'
      F: '(?:AG|GmbH|SE|KG|KGaA|OHG|eG|e\.V\.?|(?:Inc|Ltd|Corp|Co)\.?|[IVX]{1,4}\.)/.*'
      # A hyphen makes a common noun of a name: SPD-Chef.
      n: '.*-\p{Lu}\p{Ll}{2,}/\w+/NOUN\^?'
      # Nouns that open a body's or place's name, and those that are a name by themselves.
      H: '(?:Universität|Hochschule|Institut|Bank|Bundesamt|Bundesagentur|\p{L}*[Mm]inisterium|Akademie|Museum|Stiftung
             |Republik|Golf|Kloster|Schloss|Villa|Bündnis|Zentrum|Gesellschaft|Organisation)/.*'
      S: '(?:Bundes(?:tag|rat|wehr|bank|liga|gerichtshof|verfassungsgericht|kriminalamt|kartellamt|republik)(?:e?s)?|Grünen)/.*'
      # An adjective has its capital within a name (Vereinte Nationen), unless it is a place's (Berliner Polizei).
      A: '\p{Lu}\p{Ll}+(?:e[nms]?|ischer)/\w+/ADJ
          | (?:Deutsche|Europäische|Vereinten?|Vereinigte|Internationale)[nrs]?/.*'
      N: '(?:\p{Lu}|\p{Ll}+-?\p{Lu})[\w&.''’+\p{M}-]*/PROPN/.* | \p{Lu}[\p{Lu}\d&]{1,3}s?/(?:NOUN|X)/.*
          | \p{Lu}\p{L}+/X/X | (?:St|\p{Lu})\./.*'
      c: '\p{Lu}.*/NOUN/.*'
      p: '(?:van|de|del|della|di|da|dos|du|la|le|al|el|bin|ibn|of|the|&)/.*'
      v: 'von/.*'
      d: 'de[rn]/.*'
      f: 'für/.*'
      u: 'und/.*'
      a: '\p{Ll}+/ADJ/.*'
      '1': '1\./.*'
      '-': '[-/]/.*'
    pattern: >
      (?: H f [aA]? [cN] (?:uc)? | A{1,3} [cHSN] | (?:H[pv]?)?1? N (?: (?:p{1,2}|[vp]d)? N ){0,8} (?:c(?=F))?
        | S | c(?=F) ) (?:p?F){0,3}
  numerals:
    letters:
      '9': '\d[\d.,]*(?<!\.)/.* | [^/]+/NUM/.*(?<!\./NUM/.*)'
      n: '(?:Million(?:en)?|Milliarden?|Billion(?:en)?|Mio\.?|Mrd\.?|Tausende?n?|Hunderte?n?|Dutzende?n?)/.*'
      '%': '(?:Prozent|Euro|(?:US-)?Dollar|Franken|Pfund|Cent|EUR|USD|CHF|%)/.*'
      $: '[$€£]/.*'
    pattern: '\$?(?:9{1,4}n{0,2}|n{1,2})[%$]?'
  ordinals:
    letters:
      o: '\d{1,3}\./.* | (?i:(?:ers|zwei|drit|vier|fünf|sechs|sieb|ach|neun|\p{L}*zehn|elf|zwölf|\p{L}+[zß]igs|hunderts)te[nmrs]?)/(?!VERB).*'
    pattern: o
  # Compounds are one word, so a term is a noun alone.
  noun_phrases:
    letters:
      ' ': '(?:Ding|Dinge|Sache|Art|Teil|Beispiel|Fall|Zeit|Tage?n?|Wochen?|Monate?n?|Jahre?[ns]?|Uhr|Mal|Ende|Anfang|Menschen
             |Leute|Prozent|Million(?:en)?|Milliarden?)/.*'
      n: '\p{Lu}[\w\p{M}-]+/(?:NOUN/.*|\w+/NOUN\^?)'
    pattern: n

class_kinds:
  dates: Datum
  numerals: Zahl
  ordinals: Ordnungszahl
  noun_phrases: Krankheit Tier Lebensmittel Währung Titel Ding

# Both are model-written, and no report of fact.
plain_text: plain.txt
news_text: news.jsonl

words:
  capital_nouns: true
  small: >
    der die das den dem des ein eine einer einen einem eines und oder von vom zu zum zur in im an am auf aus bei
    mit für als ab sich sein ist war werden wird wurde haben hat machen ereignis
  verb_endings: te ten iert
  # The "ge" of a participle and the "zu" of an infinitive: gekauft, aufgekauft, aufzukaufen.
  unstemmed: '(?:^|(?<=^ab)|(?<=^an)|(?<=^auf)|(?<=^aus)|(?<=^ein)|(?<=^fest)|(?<=^zurück))(?:ge|(?<=.)zu)(?=\w{3,}(?:t|en)$)|(?<=[^aeiou])(?<!s)t(?:en?)?$'
  derived:
    ung: ungen en t te
    tion: tionen
  empty_heads: '(?<=\w{3})(?:namen?|bezeichnung(?:en)?|angaben?)$'
  plural_endings: e en n s er es nen
  respellings: {ae: ä, oe: ö, ue: ü}
  translations: {
    person: Person, per: Person, people: Person, human: Mensch, politician: Politiker, writer: Autor,
    author: Autor, researcher: Forscher, scientist: Wissenschaftler, athlete: Sportler, player: Spieler,
    musician: Musiker, singer: Sänger, actor: Schauspieler, artist: Künstler, location: Ort, place: Ort,
    loc: Ort, gpe: Ort, country: Land, city: Stadt, town: Stadt, region: Region, river: Fluss, mountain: Berg,
    facility: Gebäude, building: Gebäude, organization: Organisation, organisation: Organisation,
    org: Organisation, company: Unternehmen, business: Unternehmen, brand: Marke, club: Verein, party: Partei,
    agency: Behörde, court: Gericht, university: Universität, school: Schule, group: Gruppe,
    newspaper: Zeitung, magazine: Zeitschrift, publication: Zeitung, product: Produkt, device: Gerät,
    vehicle: Fahrzeug, car: Auto, ship: Schiff, weapon: Waffe, work: Werk, book: Buch, novel: Roman,
    poem: Gedicht, movie: Film, song: Lied, show: Sendung, game: Spiel, event: Ereignis, battle: Schlacht,
    war: Krieg, competition: Wettbewerb, conference: Konferenz, storm: Sturm, miscellaneous: Sonstiges,
    misc: Sonstiges, nationality: Nationalität, language: Sprache, award: Preis, prize: Preis, law: Gesetz,
    treaty: Vertrag, disease: Krankheit, drug: Medikament, chemical: Chemikalie, gene: Gen, currency: Währung,
    animal: Tier, plant: Pflanze, food: Lebensmittel, title: Titel, job: Beruf, technology: Technologie,
    method: Methode, date: Datum, time: Zeit, year: Jahr, number: Zahl, numeral: Zahl, cardinal: Zahl,
    quantity: Menge, amount: Betrag, money: Geld, price: Betrag, percent: Prozent, percentage: Prozent,
    ordinal: Ordnungszahl, firmen: Firma, städte: Stadt, länder: Land, flüsse: Fluss, bücher: Buch,
    daten: Datum,
    acquisition: Übernahme, takeover: Übernahme, merger: Fusion, purchase: Kauf, buy: Kauf, sale: Verkauf,
    sell: Verkauf, investment: Investition, bankruptcy: Insolvenz, layoff: Entlassung, layoffs: Entlassung,
    dismissal: Entlassung, hiring: Einstellung, appointment: Ernennung, resignation: Rücktritt,
    election: Wahl, vote: Abstimmung, meeting: Treffen, visit: Besuch, agreement: Einigung, strike: Streik,
    demonstration: Demonstration, attack: Angriff, death: Tod, killing: Tötung, murder: Mord,
    injury: Verletzung, arrest: Festnahme, lawsuit: Klage, trial: Prozess, conviction: Verurteilung,
    sentencing: Verurteilung, investigation: Ermittlung, fine: Geldstrafe, theft: Diebstahl, robbery: Raub,
    fraud: Betrug, accident: Unfall, crash: Absturz, fire: Brand, flood: Hochwasser, earthquake: Erdbeben,
    disaster: Katastrophe, natural disaster: Katastrophe, outbreak: Ausbruch, outage: Ausfall,
    recall: Rückruf, launch: Einführung, release: Veröffentlichung, opening: Eröffnung, closure: Schließung,
    founding: Gründung, approval: Zulassung, ban: Verbot, birth: Geburt, marriage: Hochzeit,
    data breach: Datenleck, cyberattack: Hackerangriff,
  }
  frames:
    - {trigger: '^[A-ZÄÖÜ].*(?:ung|ion|e|heit|keit|schaft|wahl|Wahl|enz)$', before: "Die ", after: " fand im letzten Jahr statt."}
    - {trigger: '^[A-ZÄÖÜ].*(?:ungen|ionen|men|len)$', before: "Die ", after: " fanden im letzten Jahr statt."}
    - {trigger: '^[A-ZÄÖÜ]', before: "Der ", after: " fand im letzten Jahr statt."}
    - {trigger: '(?:t|en)$', before: "Sie wurden im letzten Jahr ", after: "."}
    - {trigger: '', before: "Er ", after: " sie im letzten Jahr."}
