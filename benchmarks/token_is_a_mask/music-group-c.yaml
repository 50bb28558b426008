# A third of the types in music-types.yaml that CoNLL-2003 does not have.
entities:
  album: {words: [album, record, compilation, soundtrack], candidates: [proper_nouns]}
  country: {words: [country, nation, republic, kingdom], candidates: [proper_nouns]}
  musicalinstrument: {words: [instrument, guitar, drum], candidates: [proper_nouns]}
