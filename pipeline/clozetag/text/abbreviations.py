"""Telling an abbreviation's full stop from a sentence's."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These lead into what follows, so they hardly ever end a sentence.
_LEADING = word_set(
    """mr mrs ms mx messrs mme mlle dr drs prof rev revd fr hon rt pres gov sen sens rep reps amb atty supt
    insp det gen lt lieut col maj capt cpt cmdr cdr adm brig sgt cpl pvt pfc spc msgr mt ste e.g i.e cf vs viz
    approx incl esp"""
)
# These may end a sentence too.
_EITHER = word_set(
    """inc corp co cos ltd llc plc bros pty pte bhd jr sr esq st ave blvd rd ft dept univ assn govt intl natl
    etc al ed eds est ca ibid op cit lit pron transl resp misc ph.d b.sc m.sc d.phil ll.b ll.m spp sp var
    subsp jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri calif fla conn mich
    minn okla tenn ariz colo wis neb nev kan ky va vt md ga ala ont oz lb lbs sq hr hrs yr yrs mln bln"""
)
# Ordinary words as well, so they are abbreviations only before a number: "no. 5", "Mar. 3".
_BEFORE_NUMBERS = word_set(
    """no nos nr fig figs vol vols pp pg ch chap sec art para eq eqs ref tel ext mar sat sun wed min max avg
    rs pop"""
)
# And these only with a capital: "Springfield, Mass., on".
_CAPITALISED = word_set("Mass Ill Wash Pa Ore Miss Ind Del Ark La Mo Sat Sun Wed")
_DOTTED = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")

# Words that take a capital only at a sentence's start.
_OPENERS = word_set(
    """a an the this that these those there here it its he she we they you i his her our their my your but and
    or so yet however meanwhile then also still now later today yesterday thus instead in on at by for from
    with as after before during since until under despite according if when while although though because what
    who why how where which some many most all both each no not none other others such several one please
    to"""
)


def ends_sentence(before: str, after: str) -> bool:
    """Whether the full stop between two words ends a sentence. `after` keeps a full stop of its own."""
    word = before.lower()
    if word in _LEADING and not (word in ("ms", "rep", "gen") and before.islower()):
        # "MS" and "PFC" are more often acronyms than titles.
        return before.isupper() and after.istitle() and after.lower() in _OPENERS
    if before in ("etc", "lb", "lbs", "oz") and after.istitle():
        return True  # "... books, etc. Prices rose."
    if word in _EITHER or _DOTTED.fullmatch(word):
        return after[0].isupper() and after.lower() in _OPENERS
    if word in _BEFORE_NUMBERS and after[0].isdigit():
        return False
    if after[0].islower():
        # People who type in lower case still end sentences; a short or dotted word is likelier cut short.
        return before not in _CAPITALISED and "." not in word and (len(word) > 3 or after in _OPENERS)
    return True
