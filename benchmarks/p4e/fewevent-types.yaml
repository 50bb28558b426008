# FewEvent's ten test types. The paper does not list its verbalizers: these were chosen from the names.
events:
  Business.Sponsorship: [sponsor]
  Business.Start-Org: [founding]
  Contact.E-Mail: [email]
  Contact.Letter-Communication: [letter]
  Justice.Arrest-Jail: [arrest]
  Justice.Fine: [fine]
  Music.Compose: [compose]
  Olympics.Olympic-Athlete-Affiliation: [olympic]
  Personnel.Nominate: [nomination]
  Personnel.Resignation: [resignation]
