"""`clozetag review`."""

from collections.abc import Sequence

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.labels.examples import load_examples
from clozetag.labels.ontology import Ontology
from clozetag.services import storage
from clozetag.services.files import beginning, write_file
from clozetag.tables.folder import Folder
from clozetag.tables.store import Store
from clozetag.tables.tables import open_tables
from clozetag.train.review import formats
from clozetag.train.review.selection import LONGEST_SENTENCE, choose
from clozetag.train.review.shortlist import shortlist

FILES = {"examples": "examples.jsonl", "tasks": "label-studio.json", "config": "label-studio.xml"}


class Review(BaseModel):
    sentences: int
    by_type: dict[str, dict[str, int]]
    """The mentions in them, for every type of the model."""
    files: dict[str, str]


def review(output: str, target: str, count: int, example_files: Sequence[str] = ()) -> Review:
    store = Store(output)
    store.refuse_among_tables(target)
    files = {what: f"{target.rstrip('/')}/{name}" for what, name in FILES.items()}
    for file in filter(beginning, files.values()):
        raise UsageError(
            f"{storage.public_name(file)} exists, and may hold your corrections. Name another --output."
        )
    with store.explaining_errors():
        folder = Folder.existing(store)
    if not (model := folder.state.model) or not folder.table_files():
        raise UsageError(f"{store.name} has no tagged document yet. Run `clozetag annotate` first.")
    if not folder.state.store_text:
        raise UsageError(
            f"{store.name} stores no sentences (store_text=false). Annotate a part of the corpus into "
            "another folder, with its text, and review that."
        )
    sections = {"events": model.event_types, "entities": model.entity_types}
    types = {section: names for section, names in sections.items() if names}
    ontology = Ontology.model_validate({key: {name: {} for name in names} for key, names in types.items()})
    examples = [one for file in example_files for one in load_examples(file, ontology, keep_unknown=True)]

    with store.explaining_errors(), open_tables(folder) as tables:
        chosen = choose(shortlist(tables, model, count + len(examples)), count, examples, model.language)
    if not chosen:
        raise UsageError(
            f"{store.name} has no sentence to review: one that has a mention, has at most "
            f"{LONGEST_SENTENCE} characters, and is not among the examples. Annotate more text."
        )
    write_file(files["tasks"], formats.as_tasks(chosen, types, model.model_id))
    write_file(files["config"], formats.labelling_config(types))
    write_file(files["examples"], formats.as_examples(chosen, types))

    by_type = {section: dict.fromkeys(names, 0) for section, names in types.items()}
    for section, counts in by_type.items():
        for mention in (mention for one in chosen for mention in getattr(one, section)):
            counts[mention.type] += 1
    public = {what: storage.public_name(file) for what, file in files.items()}
    return Review(sentences=len(chosen), by_type=by_type, files=public)
