# Any language without a folder of its own. It knows no words, only marks, digits and parts of speech.
# rules.py says what each key means.
settings:
  raw_text: {templates: []}

sentences:
  closing_quotes: "\"'”’»"
  opening_quotes: "\"'“‘«„"
  leading: dr dra prof mr mrs mme mlle sr sra sig dott ing st

candidates:
  dates:
    letters:
      Y: '(?:1\d|20)\d\d/.*'
      T: '(?:\d\d?[./-]\d\d?[./-](?:19|20)\d\d|\d{4}-\d\d-\d\d)/.*'
      D: '(?:[0-2]?\d|3[01])\.?/.*'
      w: '\p{L}+/(?:NOUN|PROPN|ADJ)/.*'
      p: '\p{L}+/ADP/.*'
    pattern: 'Dp?wp?Y | YDD | [TY]'
  proper_nouns:
    letters:
      N: '[\p{Lu}\p{Lo}].*/PROPN/.*'
      C: '\p{Lu}.*/(?:NOUN|ADJ|X)/\w+'
      p: '(?:van|von|de|der|den|del|della|di|da|dos|du|bin|ibn)/.*'
      '-': '-/.*'
    pattern: '[NC] (?: (?:p{1,2}|-)? [NC] ){0,10}'
  numerals:
    letters:
      '9': '.*/NUM/.*'
      '%': '[%$€£¥₹]/.*'
    pattern: '%?9{1,8}%?'
  ordinals:
    letters:
      o: '\d+(?:\p{Ll}{1,4}|[.ºª])/(?:ADJ|NUM)/.*'
    pattern: o
  noun_phrases:
    letters:
      n: '\p{L}.*/NOUN/.*'
    pattern: 'n{1,3}'

words:
  frames:
    - {trigger: '', before: "", after: "."}
