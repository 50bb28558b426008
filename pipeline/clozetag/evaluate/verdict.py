"""Whether a candidate is no worse than the champion, at what the champion does."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from clozetag.document import Document
from clozetag.errors import UsageError
from clozetag.evaluate.compare_models import TYPES_OPTION, tag_by_each
from clozetag.evaluate.paired import Paired, paired
from clozetag.evaluate.scores import Counts, score
from clozetag.evaluate.test_set import load_test_set, spellings, warn_of_unlabelled_types
from clozetag.model.manifest import Manifest
from clozetag.model.references import ResolvedModel

# A type is lost if the champion finds this many of its labels, and the candidate none.
_LEAST_TO_LOSE = 3


class NewType(BaseModel):
    """A type that only the candidate has."""

    section: str
    type: str
    scores: Counts | None
    """The candidate's. None if no example is annotated for the section."""


def missing_types(champion: Manifest, candidate: Manifest) -> Iterator[str]:
    """Whatever the examples hold: readers of the tables would just stop getting these rows."""
    kept = spellings([candidate])
    for section, names in spellings([champion]).items():
        if missing := [name for key, name in names.items() if key not in kept[section]]:
            yield f"it lacks these of the champion's {section}: {', '.join(missing)}"
        for key, name in names.items():
            if kept[section].get(key, name) != name:
                yield f"it spells the champion's {name} as {kept[section][key]}"


def score_both(
    champion: ResolvedModel, candidate: ResolvedModel, examples: str, types: Iterable[str], runtime: str
) -> tuple[Paired, list[NewType]]:
    """New types are scored apart, so that they can neither hide a loss nor count as one."""
    labelled, chosen = load_test_set(examples, [champion.manifest], types)
    scored = {
        section: {name for name in names.values() if not chosen or name in chosen}
        for section, names in spellings([champion.manifest]).items()
    }
    if not any(
        label.type in names
        for section, names in scored.items()
        for example in labelled
        for label in getattr(example, section) or ()
    ):
        raise UsageError("The examples have no label of the champion's types, so they cannot judge a model.")
    if not chosen:
        warn_of_unlabelled_types(labelled, [champion.manifest], TYPES_OPTION)
    documents = tag_by_each([champion, candidate], labelled, runtime)
    result = paired(labelled, *documents, types=set().union(*scored.values()))
    for section, names in scored.items():
        if names and not getattr(result, section):
            raise UsageError(
                f"No example is annotated for {section}, so a loss there would go unseen. "
                f"Add some, or name the types to judge: {TYPES_OPTION}."
            )
    return result, list(_new_types(champion.manifest, candidate.manifest, examples, documents[1]))


def _new_types(
    champion: Manifest, candidate: Manifest, examples: str, tagged: list[Document]
) -> Iterator[NewType]:
    known = spellings([champion])
    for section, names in spellings([candidate]).items():
        if new := [name for key, name in names.items() if key not in known[section]]:
            # Read for the champion alone, the examples lack this spelling, and perhaps the whole section.
            labelled, _ = load_test_set(examples, [champion, candidate])
            scores = getattr(score(labelled, tagged, types=new), section)
            for name in new:
                counts = scores and scores.by_type.get(name, Counts(labelled=0, found=0, correct=0))
                yield NewType(section=section, type=name, scores=counts)


def losses(scores: Paired) -> Iterator[str]:
    for name, section in scores.sections().items():
        a, b = section.a, section.b
        if b.f1 < a.f1:
            yield f"its F1 on {name} is {100 * b.f1:.2f}, and the champion's {100 * a.f1:.2f}"
        elif not b.f1 and b.found > a.found:
            yield f"it finds {b.found:,} wrong {name} and no right one, and the champion {a.found:,} wrong"
        types = section.by_type.items()
        if lost := [type_ for type_, one in types if one.a.correct >= _LEAST_TO_LOSE and not one.b.correct]:
            yield f"unlike the champion, it finds no label of {', '.join(lost)}"
