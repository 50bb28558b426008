"""Closed lists of general English words, in lower case, that say where a name begins and ends."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


NUMBER_WORDS = word_set(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
    billion trillion dozen hundreds thousands millions billions dozens"""
)
ORDINAL = re.compile(
    r"\d+(?:st|nd|rd|th)|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|hundred|thousand"
    r"|million|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)tie)th"
)

# Offices and forms of address: never part of a person's name, and no name by themselves.
OFFICES = word_set(
    """mr mrs ms mx messrs mme dr prof professor rev reverend president pres minister premier chancellor
    secretary senator sen rep representative congressman congresswoman governor gov mayor councillor
    ambassador envoy chairman chairwoman chairperson director manager commissioner spokesman spokeswoman
    spokesperson officer inspector superintendent detective constable sheriff prosecutor attorney solicitor
    gen lt col maj capt sgt adm cmdr lieutenant colonel sergeant admiral commander brigadier corporal ceo cfo
    cto coo mp leader speaker treasurer ayatollah archbishop member fellow"""
)
# These are dropped only before a name: "King Harald", but "Stephen King".
TITLES = OFFICES | word_set(
    """sir dame lord lady miss madam doctor king queen prince princess emperor empress sultan sheikh emir pope
    cardinal bishop rabbi imam pastor father judge justice general major captain marshal chief executive uncle
    aunt democrat republican incumbent singer analyst economist editor coach journalist reporter correspondent
    author writer novelist poet actor actress musician rapper scientist researcher lawyer activist businessman
    billionaire founder owner candidate striker midfielder defender goalkeeper quarterback"""
)
# What stands before a title and belongs to it: "Deputy Prime Minister".
TITLE_MODIFIERS = TITLES | word_set(
    """prime vice deputy acting assistant associate senior former interim first crown grand managing foreign
    finance financial defence defense interior home health trade energy oil education environment transport
    agriculture economy economics economic labour labor information culture tourism industry affairs state
    press operating technology medical majority minority opposition district police field rear lieut elect
    special"""
)

COMPANY_FORMS = word_set("inc corp co ltd llc llp plc gmbh ag sa nv bv spa ab oy pty lp jr sr")
# Bodies and agreements whose name goes on to its subject, or two: "Department of Health and Social Care".
BODIES = word_set(
    """academy agency alliance association authority board bureau campaign center centre coalition college
    commission committee conference congress consortium convention council department directorate faculty
    federation forum foundation front fund initiative institute institution journal laboratory league ministry
    movement museum network office organisation organization party program programme rally registry school
    secretariat society symposium treaty tribunal trust union workshop bank court prize award awards medal"""
)
# Nouns that end the name of something other than a person: "Queen Mary University", "General Motors".
_PLACES_AND_THINGS = BODIES | word_set(
    """archive archives army assembly brotherhood chamber church club commonwealth community confederation
    corps gallery guild hall house library mission observatory order parliament service university kingdom
    republic empire emirate duchy principality colony state states city county province district borough
    diocese bay cape gulf isle isles island islands mountain mountains sea strait straits valley port tower
    palace temple cathedral battle siege war wars act charter code declaration festival book history tale
    tales game"""
)
HEADS = _PLACES_AND_THINGS | word_set(
    """administration airlines airport airways avenue bridge building canal company corporation cup dynamics
    electric exchange express force group guard herald highway holdings hospital hotel industries
    international lake land mail mills mirror motors news park post revolution river road square stadium staff
    station street systems telegraph theater theatre times inc corp co ltd plc"""
)
# What a name goes on from with "of": "Bank of England", but "Ana Ruiz of Spain".
LINKING_HEADS = _PLACES_AND_THINGS | word_set(
    "bill song art day duke duchess earl baron count countess prince princess king queen lord"
)
ABSTRACT_NOUN = re.compile(r".*(?:tion|sion|ment|ture|ology|ism|ship|ium|ity|ness|ers|ist|ian)s?")
# Capitalised by custom.
NOT_NAMES = word_set("am pm gmt utc est edt cst cdt pst pdt cet bst ok okay rt lol omg fyi btw asap ps")
PARTICLES = word_set(
    """van von de der den del della delle des di da das do dos du la le les el al bin ibn bint ben ter ten zu
    y upon"""
)
# Small words within the title of a work: "The Wind in the Willows".
SMALL_WORDS = word_set("of the a an and in on at to for with")
FUNCTION_WORDS = SMALL_WORDS | word_set(
    """or but by from into over after before during amid against about as up out off is are was were be has
    have had not no it its he she they we you his her their this that says say said many some most several
    other former dear hi hello thank thanks"""
)
COMPASS = word_set("north south east west northern southern eastern western new")
# What follows the "and" in a country's name.
SECOND_HALVES = word_set("tobago herzegovina barbuda nevis príncipe principe caicos")
OWNERS = word_set("people women men children king queen workers peoples mother father st saint")
# What a hyphen adds to a name without being part of it: "Oslo-based", "pro-Kremlin".
AFFIXES = word_set(
    """based led backed born owned run held made bound era style like wide area listed linked related
    controlled ruled funded only speaking language class type registered sponsored brokered occupied winning
    nominated anti pro ex non pre post mid then all"""
)
DEMONYM = re.compile(r".*(?:an|ish|ese|i|ic|ist|ch|sh|ine|ern|ite)|swiss|greek|arab|muslim|soviet")

# Adjectives that count, point or judge, where a term's own adjectives classify.
PASSING_ADJECTIVES = word_set(
    """other such many several few same own various different certain similar particular specific new old good
    bad great big small large little important main major popular famous common typical usual recent current
    previous former latter last next first second third early late whole entire possible available additional
    further numerous multiple much simple notable known successful standard original only very so basic
    separate"""
)
EMPTY_NOUNS = word_set(
    """thing things something anything nothing everything someone anyone everyone somebody nobody everybody
    way ways lot lots kind kinds sort type types part parts number example examples fact case cases time times
    day days week weeks month months year years one ones others people order addition use instance"""
)
