# A third of the types in music-types.yaml that CoNLL-2003 does not have.
entities:
  band: {words: [band, group, duo, trio], candidates: [proper_nouns]}
  song: {words: [song, single, ballad, track], candidates: [proper_nouns]}
  event: {words: [event, festival, competition, contest, concert], candidates: [proper_nouns]}
