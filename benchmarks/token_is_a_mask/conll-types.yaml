# The words are those of the paper's table 1.
entities:
  LOC: {words: [location, city, country, region, area, province, state, town], candidates: [proper_nouns]}
  PER: {words: [person, man, woman, boy, girl, human, someone, kid], candidates: [proper_nouns]}
  ORG: {words: [organization, community, department, association, company, team], candidates: [proper_nouns]}
  # Never predicted. The authors' notebook counts every MISC name as missed, and so does this.
  MISC: {words: [other], candidates: [ordinals], threshold: 1}
