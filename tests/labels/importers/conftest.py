import json

import pytest

from clozetag.labels.examples import SECTIONS, load_examples
from clozetag.labels.importers.options import Options
from clozetag.labels.importers.run import import_files


class Importer:
    """Imports some content, and gives each example as {"text": ..., section: [(type, words)]}."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, content, ontology=None, **options):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        # No suffix: the format is told by the content.
        source, output = self.folder / "export", self.folder / "examples.jsonl"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        if ontology:
            (self.folder / "ontology.yaml").write_text(ontology)
            options["ontology"] = str(self.folder / "ontology.yaml")
        self.summary = import_files([str(source)], str(output), Options(**options), force=True)
        (self.file,) = self.summary.files
        return [
            {"text": one.text}
            | {
                section: [(label.type, one.text[label.start : label.end]) for label in labels]
                for section in SECTIONS
                if (labels := getattr(one, section)) is not None
            }
            for one in load_examples(output)
        ]


@pytest.fixture
def imported(tmp_path):
    return Importer(tmp_path)
