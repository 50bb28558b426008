"""An ontology and examples of any size, for timing. The types mean nothing."""

import json
from collections.abc import Sequence
from pathlib import Path

import yaml

EXAMPLES_A_TYPE = 5


def write_task(folder: Path, count: int, sentences: Sequence[str], entities: Sequence[str] = ()) -> None:
    """ontology.yaml with so many event types, and examples.jsonl with five past-tense verbs for each."""
    triggers: dict[str, str] = {}
    for sentence in sentences:
        for word in sentence.split():
            if (
                word.isalpha()
                and word.islower()
                and word.endswith("ed")
                and sentence.lower().count(word) == 1
            ):
                triggers.setdefault(word, sentence)
    # The rarest, as in an ontology of many types: a word that is in every tenth sentence is no trigger.
    chosen = list(triggers.items())[::-1][: count * EXAMPLES_A_TYPE]
    folder.mkdir(exist_ok=True)
    types = {f"type_{n}": [word] for n, (word, _) in enumerate(chosen[:count])}
    (folder / "ontology.yaml").write_text(yaml.safe_dump({"events": types, "entities": list(entities)}))
    rows = (
        {"text": sentence, "events": [{"type": f"type_{n % count}", "text": word}]}
        for n, (word, sentence) in enumerate(chosen)
    )
    (folder / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
