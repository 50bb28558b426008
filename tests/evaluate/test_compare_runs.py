import json

from annotate_helpers import InlinePool, rule_model, run_annotate, write_jsonl
from clozetag.annotate.run import annotate
from clozetag.annotate.settings import AnnotateSettings
from clozetag.services.tracking.store import TrackingStore


def test_two_runs_however_they_are_named(clozetag, tmp_path):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    write_jsonl(corpus / "1.jsonl", {str(n): f"Ana walked {n} miles." for n in range(20)})
    first = run_annotate(corpus, out, rule_model(tmp_path))
    assert "only one finished run" in clozetag("compare", out)[2]
    write_jsonl(corpus / "2.jsonl", {str(n): f"Bo has {n} hats." for n in range(30)})
    second = annotate(AnnotateSettings(input=corpus, output=out), open_pool=InlinePool())
    run_annotate(corpus, out)

    result = json.loads(clozetag("compare", out, "--json")[1])
    assert (result["a"]["documents"]["tagged"], result["b"]["documents"]["tagged"]) == (20, 30)
    deeds = {"a": {"mentions": 20, "rate": 2500}, "b": {"mentions": 0, "rate": 0}, "flag": "vanished"}
    assert result["events"]["deed"] == deeds and result["entities"]["name"]["flag"] is None
    file, mlflows = out / f"_runs/{first.run_id}.json", second.mlflow_hint.split()[2].rstrip(".")
    for names in (
        [file, out],
        [first.run_id, second.run_id, "--folder", out],
        [file, second.run_id],
        [file, mlflows],
    ):
        assert json.loads(clozetag("compare", *names, "--json")[1]) == result
    metrics = TrackingStore.from_environment().client().get_run(mlflows).data.metrics
    names = "flags", "rate.entities.name", "by_type.events.deed", "documents.tagged", "words"
    assert [metrics[name] for name in names] == [1, 2500, 0, 30, 120]
    assert "-100%" in clozetag("compare", out)[1]

    for wrong, cause in ((first.run_id, "has no run"), (out / "_clozetag/folder.json", "not the record")):
        status, _, err = clozetag("compare", wrong, out)
        assert status == 2 and cause in err
