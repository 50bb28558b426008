"""Whether a candidate is no worse than the champion, at what the champion does."""

from collections.abc import Iterable, Iterator

from clozetag.choosing.models import TYPES_OPTION, tag_by_each
from clozetag.errors import UsageError
from clozetag.evaluation.paired import Paired, paired
from clozetag.evaluation.yardstick import load_yardstick, spellings, warn_of_unlabelled_types
from clozetag.model.manifest import Manifest
from clozetag.model.references import ResolvedModel

# A type is lost if the champion finds this many of its labels, and the candidate none.
_LEAST_TO_LOSE = 3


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
) -> Paired:
    """On the champion's types, so that a new type can neither hide a loss nor count as one."""
    labelled, chosen = load_yardstick(examples, [champion.manifest], types)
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
    return result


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
