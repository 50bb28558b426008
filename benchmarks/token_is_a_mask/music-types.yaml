# CrossNER's music types but misc. The words were written from the types' names, and not tuned.
entities:
  person: {words: [person, man, woman, someone], candidates: [proper_nouns]}
  location: {words: [location, city, town, region, state, venue], candidates: [proper_nouns]}
  organisation: {words: [organization, company, label, association, university], candidates: [proper_nouns]}
  band: {words: [band, group, duo, trio], candidates: [proper_nouns]}
  musicalartist: {words: [singer, musician, rapper, guitarist, songwriter, composer, artist], candidates: [proper_nouns]}
  album: {words: [album, record, compilation, soundtrack], candidates: [proper_nouns]}
  song: {words: [song, single, ballad, track], candidates: [proper_nouns]}
  award: {words: [award, prize, honor, trophy], candidates: [proper_nouns]}
  country: {words: [country, nation, republic, kingdom], candidates: [proper_nouns]}
  event: {words: [event, festival, competition, contest, concert], candidates: [proper_nouns]}
  musicgenre: {words: [genre, style, music], candidates: [proper_nouns]}
  musicalinstrument: {words: [instrument, guitar, drum], candidates: [proper_nouns]}
