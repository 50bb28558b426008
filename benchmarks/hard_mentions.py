"""Tags a file of hard cases, and prints those that fail.

    python benchmarks/hard_mentions.py FILE [--model M]

A line is {"kind", "text", "must": [{"type", "text"}], "must_not": [{"text", "type" (optional)}]}. A case
passes if every `must` is a mention, and no mention (of the type, if one is named) holds a `must_not`'s text.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clozetag import Tagger
from clozetag.document import Document


def failures(case: dict[str, Any], document: Document) -> Iterator[str]:
    found = [(one.type, one.text) for one in (*document.events, *document.entities)]
    for wanted in case["must"]:
        if (wanted["type"], wanted["text"]) not in found:
            yield f"missed {wanted['type']} {wanted['text']!r}"
    for type_, text in found:
        if any(one["text"] in text and one.get("type", type_) == type_ for one in case["must_not"]):
            yield f"tagged {type_} {text!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", help="the starter model if left out")
    arguments = parser.parse_args()
    cases = [json.loads(line) for line in arguments.file.read_bytes().splitlines() if line.strip()]
    documents = Tagger.load(arguments.model).tag(case["text"] for case in cases)
    passed = 0
    for case, document in zip(cases, documents, strict=True):
        if failed := list(failures(case, document)):
            print(f"{case['kind']}: {case['text']!r}\n    {'; '.join(failed)}")
        passed += not failed
    print(f"{passed} of {len(cases)} cases pass")


if __name__ == "__main__":
    main()
