"""From a tool's labels to the user's types: which are dropped or renamed, and which are events."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from clozetag.corpus.records import replace_surrogates
from clozetag.labels.examples import SECTIONS, Example, Label, in_order
from clozetag.labels.importers.annotations import AlignedSpan, Annotation, Export, Location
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
        self._known = {s: {name_key(name): name for name in getattr(ontology, s, ())} for s in SECTIONS}
        self._sections = [section for section in SECTIONS if self._known[section] or not self._is_closed]
        self._seen: set[str] = set()

    def examples(self, annotations: Sequence[Annotation], export: Export) -> list[Example]:
        """A file is annotated only for the sections that it has labels in, or is known to have had."""
        uses: dict[tuple[str, str | None], list[Location]] = {}
        for annotation in annotations:
            for mark in annotation.marks:
                uses.setdefault((mark.label, mark.section), []).append(annotation.place)
        types = {key: self._type(*key, places, export) for key, places in uses.items()}
        moved = {
            given_section
            for (_, given_section), type_ in types.items()
            if type_ and given_section not in (None, type_[0])
        }
        annotated = {type_[0] for type_ in types.values() if type_} | (export.sections - moved)
        examples = []
        for annotation in annotations:
            sections = annotated
            if annotation.sections is not None:
                sections = {s for s in annotation.sections if s not in moved or s in annotated}
                sections |= annotated if moved & set(annotation.sections) else set()
            labels: dict[str, list[Label]] = {name: [] for name in self._sections if name in sections}
            for section, label in self._labels(annotation.marks, types):
                labels[section].append(label)
            if labels:
                ordered = {section: in_order(some) for section, some in labels.items()}
                examples.append(
                    Example(
                        replace_surrogates(annotation.text), ordered.get("events"), ordered.get("entities")
                    )
                )
            else:
                export.left_out["with no label to keep"] += 1
        return examples

    @staticmethod
    def _labels(
        marks: Iterable[AlignedSpan], types: dict[tuple[str, str | None], _Type | None]
    ) -> Iterable[tuple[str, Label]]:
        for mark in marks:
            if type_ := types[mark.label, mark.section]:
                yield type_[0], Label(type_[1], mark.start, mark.end)

    def _type(
        self, label: str, given_section: str | None, places: list[Location], export: Export
    ) -> _Type | None:
        name = self._renamed.get(name_key(label), label).strip()
        self._seen |= {label, name}
        if _matches(label, self._options.drop):
            export.notes[f"Labels {quoted(label)}, dropped"] += len(places)
            return None
        key = name_key(name)
        if not key or not name.isprintable():
            export.report_fatal(
                places[0], f"{quoted(label)} cannot be a type's name. Use --rename or --drop."
            )
            return None
        is_event = _matches(label, self._options.events) or _matches(name, self._options.events)
        section = "events" if is_event else given_section or "entities"
        if not self._is_closed:
            return section, self._known[section].setdefault(key, name)
        if homes := [home for home in (section, *SECTIONS) if key in self._known[home]]:
            return homes[0], self._known[homes[0]][key]
        names = [*self._known["events"].values(), *self._known["entities"].values()]
        renaming = f"{label}={nearest(name, names) or 'TYPE'}"
        export.report_fatal(
            places[0],
            f"{quoted(name)} ({counted(len(places), 'label')}) is not in the ontology. Add it there, or use "
            f"--rename {quoted(renaming)} or --drop {quoted(label)}.",
        )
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
