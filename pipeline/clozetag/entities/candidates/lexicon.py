"""Closed lists of general English words, in lower case, that say where a name begins and ends."""

import re

from clozetag.text.abbreviations import word_set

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
    gen lt col maj capt sgt adm cmdr lieutenant colonel sergeant admiral commander brigadier corporal
    ceo cfo cto coo mp leader speaker treasurer analyst economist editor coach ayatollah archbishop"""
)
# These are dropped only before a name: "King Harald", but "Stephen King".
TITLES = OFFICES | word_set(
    """sir dame lord lady miss madam doctor king queen prince princess emperor empress sultan sheikh emir pope
    cardinal bishop rabbi imam pastor father judge justice general major captain marshal chief executive
    uncle aunt"""
)
# What stands before a title and belongs to it: "Deputy Prime Minister".
TITLE_MODIFIERS = TITLES | word_set(
    """prime vice deputy acting assistant associate senior former interim first crown grand managing foreign
    finance financial defence defense interior home health trade energy oil education environment transport
    agriculture economy economics economic labour labor information culture tourism industry affairs state press
    operating technology medical majority minority opposition district police field rear lieut elect special"""
)

COMPANY_FORMS = word_set("inc corp co ltd llc llp plc gmbh ag sa nv bv spa ab oy pty lp jr sr")
# Nouns that a name goes on from with "of" or "for": "Bank of England", but "Ana Ruiz of Spain".
LINKING_HEADS = word_set(
    """academy agency alliance archive archives army assembly association authority bank board brotherhood
    bureau center centre chamber church club coalition college commission committee commonwealth community
    confederation conference congress convention corps council court department directorate faculty federation
    forum foundation front fund gallery guild hall house institute institution journal laboratory league library
    ministry mission movement museum network observatory office order organisation organization parliament party
    program programme school secretariat service society symposium tribunal trust union university workshop
    kingdom republic empire emirate duchy principality state states city county province district borough diocese
    bay cape gulf isle isles island islands sea strait straits valley port tower palace temple cathedral
    battle siege war wars treaty act bill charter code declaration prize award awards medal festival day
    book history tale tales song art game duke duchess earl baron count countess prince princess king queen lord"""
)
# Those whose subject may be two things: "Department of Health and Social Care".
BROAD_HEADS = word_set(
    """academy agency bureau center centre college commission committee conference convention council
    department faculty institute journal ministry museum office organisation organization school symposium"""
)
# Nouns that end a name of something other than a person: "Queen Mary University", "General Motors".
HEADS = (LINKING_HEADS - TITLES - word_set("bill art count earl baron duke song day")) | word_set(
    """administration airlines airport airways avenue bridge building canal company corporation cup dynamics
    electric exchange express force group herald highway holdings hospital hotel industries international lake
    land mail mills mirror motors mountain mountains news park post revolution river road square stadium staff
    station street systems telegraph theater theatre times inc corp co ltd plc"""
)
PARTICLES = word_set(
    "van von de der den del della delle des di da das do dos du la le les el al bin ibn bint ben ter ten zu y upon"
)
# Small words within the title of a work: "The Wind in the Willows".
SMALL_WORDS = word_set("of the a an and in on at to for from with by")
OWNERS = word_set("people women men children king queen workers peoples mother father st saint")
# What a hyphen adds to a name without being part of it: "Oslo-based", "pro-Kremlin".
AFFIXES = word_set(
    """based led backed born owned run held made bound era style like wide area listed linked related controlled
    ruled funded only speaking language class type registered sponsored brokered occupied winning nominated
    anti pro ex non pre post mid then all"""
)
DEMONYM = re.compile(r".*(?:an|ish|ese|[^aeiou]i|ai|ic|ist|ch|iss|eek|ine|ern|rab|lim|lem|ot|ite)")

# Adjectives that count, point or judge, where a term's own adjectives classify.
PASSING_ADJECTIVES = word_set(
    """other such many several few same own various different certain similar particular specific new old good
    bad great big small large little important main major popular famous common typical usual recent current
    previous former latter last next first second third early late whole entire possible available additional
    further numerous multiple much simple notable known successful standard original only very so"""
)
EMPTY_NOUNS = word_set(
    """thing things something anything nothing everything someone anyone everyone somebody nobody everybody
    way ways lot lots kind kinds sort type types part parts number example examples fact case cases time times
    day days week weeks month months year years one ones others people order addition use instance"""
)
