# German. rules.py says what each key means.
settings:
  encoder: {backbone: google-bert/bert-base-german-cased}
  events: {template: "In diesem Text geht es um [MASK].", null_word: nichts}
  entities: {pos_model: de_core_news_sm, templates: ["[TOKEN] ist ein [MASK]."]}
  raw_text: {templates: ["[TOKEN] ist eine [MASK]."]}

sentences:
  closing_quotes: "\"'“‘”’«»‹›"
  opening_quotes: "\"'„‚“‘»«›‹"
  leading: >
    dr prof hr hrn fr frl dipl ing dipl.-ing mag med rer nat phil jur theol habil st hl bzw ca vgl ggf ggfs evtl
    inkl exkl zzgl abzgl bzgl bspw insb insbes sog ehem eigtl geb gest verh gegr stellv stv mind lt gem gg vs
    z.b d.h u.a z.t v.a i.d.r u.u zb kath ev evang röm engl frz franz.-dt lat griech ital russ dt allg einschl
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
  respellings: {ae: ä, oe: ö, ue: ü}
  frames:
    - {trigger: '^[A-ZÄÖÜ].*(?:ung|ion|e|heit|keit|schaft|wahl|Wahl|enz)$', before: "Die ", after: " fand im letzten Jahr statt."}
    - {trigger: '^[A-ZÄÖÜ].*(?:ungen|ionen|men|len)$', before: "Die ", after: " fanden im letzten Jahr statt."}
    - {trigger: '^[A-ZÄÖÜ]', before: "Der ", after: " fand im letzten Jahr statt."}
    - {trigger: '(?:t|en)$', before: "Sie wurden im letzten Jahr ", after: "."}
    - {trigger: '', before: "Er ", after: " sie im letzten Jahr."}
