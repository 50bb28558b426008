# A third of the types in music-types.yaml that CoNLL-2003 does not have.
entities:
  musicalartist: {words: [singer, musician, rapper, guitarist, songwriter, composer, artist], candidates: [proper_nouns]}
  award: {words: [award, prize, honor, trophy], candidates: [proper_nouns]}
  musicgenre: {words: [genre, style, music], candidates: [proper_nouns]}
