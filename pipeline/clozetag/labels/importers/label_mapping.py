"""From a tool's labels to the user's types: which are dropped or renamed, and which are events."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from clozetag.corpus.records import replace_surrogates
from clozetag.labels.examples import SECTIONS, Example, Label, in_order
from clozetag.labels.importers.annotations import Annotation, Export, Location
from clozetag.labels.importers.options import Options
from clozetag.labels.ontology import Ontology, name_key
from clozetag.labels.problems import counted, listed, nearest, quoted

_Type = tuple[str, str]
"""A section, and a name in it."""


class LabelMapper:
    """One for all the files of an import, so that they spell a type alike."""

    def __init__(self, options: Options, ontology: Ontology | None) -> None:
        self._options, self._is_closed = options, ontology is not None
        self._renamed = {name_key(old): new for old, new in options.rename.items()}
        self._known = (ontology or Ontology()).spellings()
        self._sections = [section for section in SECTIONS if self._known[section] or not self._is_closed]
        self._seen: set[str] = set()

    def examples(self, annotations: Sequence[Annotation], export: Export) -> list[Example]:
        """A file is annotated only for the sections that it has labels in, or is known to have had."""
        uses: dict[tuple[str, str | None], list[Location]] = {}
        for one in annotations:
            for span in one.spans:
                uses.setdefault((span.label, span.section), []).append(one.where)
        types = {key: type_ for key, where in uses.items() if (type_ := self._type(*key, where, export))}
        moved = {given for (_, given), (section, _) in types.items() if given not in (None, section)}
        annotated = {section for section, _ in types.values()} | (export.sections - moved)
        examples = []
        for one in annotations:
            sections = annotated
            if one.sections is not None:
                sections = {s for s in one.sections if s not in moved or s in annotated}
                sections |= annotated if moved & set(one.sections) else set()
            labels: dict[str, list[Label]] = {name: [] for name in self._sections if name in sections}
            for span in one.spans:
                if type_ := types.get((span.label, span.section)):
                    labels[type_[0]].append(Label(type_[1], span.start, span.end))
            if labels:
                events, entities = (in_order(labels[s]) if s in labels else None for s in SECTIONS)
                examples.append(Example(replace_surrogates(one.text), events, entities))
            else:
                export.left_out["with no label to keep"] += 1
        return examples

    def _type(self, label: str, given: str | None, uses: list[Location], export: Export) -> _Type | None:
        """`given` is the section that the file puts the label in."""
        name = self._renamed.get(name_key(label), label).strip()
        self._seen |= {label, name}
        if _matches(label, self._options.drop):
            export.notes[f"Labels {quoted(label)}, dropped"] += len(uses)
            return None
        key = name_key(name)
        is_event = _matches(label, self._options.events) or _matches(name, self._options.events)
        section = "events" if is_event else given or "entities"
        if not key or not name.isprintable():
            problem = f"{quoted(label)} cannot be a type's name. Use --rename or --drop."
        elif not self._is_closed:
            return section, self._known[section].setdefault(key, name)
        elif homes := [home for home in (section, *SECTIONS) if key in self._known[home]]:
            return homes[0], self._known[homes[0]][key]
        else:
            closest = nearest(name, [*self._known["events"].values(), *self._known["entities"].values()])
            problem = (
                f"{quoted(name)} ({counted(len(uses), 'label')}) is not in the ontology. Add it there, or "
                f"use --rename {quoted(label + '=' + (closest or 'TYPE'))} or --drop {quoted(label)}."
            )
        export.report(uses[0], problem, fatal=True)
        return None

    def unused(self, patterns: Iterable[str], flag: str) -> list[str]:
        """A message for each that is none of the labels read so far."""
        return [
            f"{flag} {quoted(pattern)} matches no label. There are: {listed(sorted(self._seen))}."
            for pattern in patterns
            if not any(_matches(label, [pattern]) for label in self._seen)
        ]


def _matches(label: str, patterns: Iterable[str]) -> bool:
    return any(
        name_key(label) == name_key(pattern) or fnmatchcase(label.lower(), pattern.lower())
        for pattern in patterns
    )
