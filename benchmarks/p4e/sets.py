"""FewEvent and MAVEN as their authors distribute them. A text is its tokens, joined by spaces."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.labels.examples import Example, Label


def fewevent(path: str) -> list[Example]:
    """A file of PA-CRF's split, such as meta_test_dataset.json. It repeats some sentences; so does this."""
    with _reading(path, "a FewEvent file such as meta_test_dataset.json"):
        return [
            _example(row["tokens"], [(name, *row["position"])])
            for name, rows in json.loads(Path(path).read_bytes()).items()
            for row in rows
        ]


def maven(path: str) -> list[Example]:
    """train.jsonl or valid.jsonl, a sentence an example. The labels of MAVEN's test.jsonl are not public."""
    examples: list[Example] = []
    with _reading(path, "MAVEN's train.jsonl or valid.jsonl"):
        for document in map(json.loads, filter(bytes.strip, Path(path).read_bytes().splitlines())):
            triggers: list[list[tuple[str, int, int]]] = [[] for _ in document["content"]]
            for event in document["events"]:
                for mention in event["mention"]:
                    triggers[mention["sent_id"]].append((event["type"], *mention["offset"]))
            examples += map(_example, (sentence["tokens"] for sentence in document["content"]), triggers)
    return examples


def _example(tokens: Sequence[str], triggers: Iterable[tuple[str, int, int]]) -> Example:
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    places = sorted({(starts[first], starts[last] - 1, name) for name, first, last in triggers})
    return Example(" ".join(tokens), events=tuple(Label(name, start, end) for start, end, name in places))


@contextmanager
def _reading(path: str, expected: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not {expected} ({error!r}). Check the path and `data.loader`.") from None
