"""format_1/ was written by the first release, whose last run there failed. Never write it again."""

import shutil
from pathlib import Path

from clozetag.output.status import read_status
from clozetag.output.verify import verify
from nights import InlinePool, ids, night, rule_model


def test_a_folder_of_format_1_is_taken_up_without_tagging_anything(tmp_path):
    copy = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "copy")
    corpus, out = copy / "corpus", copy / "tags"
    assert read_status(str(out)).rows == {"documents": 2, "entities": 2, "events": 2, "rejects": 1}
    (corpus / "a.jsonl").touch()
    summary = night(corpus, out, rule_model(tmp_path), pool := InlinePool(), roots={"news": str(corpus)})
    assert (pool.texts, summary.resumed, summary.forgotten) == ([], 1, 1)
    assert (ids(out, in_source=True), ids(out, in_source=False)) == (["journalled", "kept"], ["left"])
    verdict = verify(str(out))
    assert (verdict.problems, verdict.mentions_compared) == ([], 4)
