# English. The settings' own defaults are for it, and its candidates' rules are in entities/candidates.
# rules.py says what each key means.
sentences:
  closing_quotes: "\"'”’»"
  opening_quotes: "\"'“‘«"
  leading: >
    mr mrs ms mx messrs mme mlle dr drs prof rev revd fr hon rt pres gov sen sens rep reps amb atty supt
    insp det gen lt lieut col maj capt cpt cmdr cdr adm brig sgt cpl pvt pfc spc msgr mt ste e.g i.e cf vs viz
    approx incl esp
  units: ms rep gen
  either: >
    inc corp co cos ltd llc plc bros pty pte bhd jr sr esq st ave blvd rd ft dept univ assn govt intl natl
    etc al ed eds est ca ibid op cit lit pron transl resp misc ph.d b.sc m.sc d.phil ll.b ll.m spp sp var
    subsp jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri calif fla conn mich
    minn okla tenn ariz colo wis neb nev kan ky va vt md ga ala ont oz lb lbs sq hr hrs yr yrs mln bln
  final: etc lb lbs oz
  before_numbers: >
    no nos nr fig figs vol vols pp pg ch chap sec art para eq eqs ref tel ext mar sat sun wed min max avg
    rs pop
  capitalised: Mass Ill Wash Pa Ore Miss Ind Del Ark La Mo Sat Sun Wed
  openers: >
    a an the this that these those there here it its he she we they you i his her our their my your but and
    or so yet however meanwhile then also still now later today yesterday thus instead in on at by for from
    with as after before during since until under despite according if when while although though because what
    who why how where which some many most all both each no not none other others such several one please
    to
  unfinished: >
    a an the of in on at to for from by with and or but that as than its his her their is are was were has
    had

words:
  small: >
    a an the and or of to in on at by for from with into as up down out off over away back be is was being
    have having has had do make get cause event
  verb_endings: ed ing
  frames:
    - {trigger: 'ed$', before: "They ", after: " it last year."}
    - {trigger: 'ing$', before: "They were ", after: " it last year."}
    - {trigger: '', before: "The ", after: " took place last year."}

class_kinds:
  dates: date
  numerals: number
  ordinals: ordinal
  noun_phrases: disease animal food currency title thing

plain_text: ../../../model/starter_data/corpus.txt
news_text: ../../../model/starter_data/examples.jsonl
