import json
import shutil
import socket
from unittest import mock

import pytest

from annotate_helpers import write_jsonl
from clozetag.errors import ClozetagError
from clozetag.evaluate.promote import missing_types
from clozetag.model.manifest import Manifest, read_manifest
from clozetag.model.references import resolve_model
from clozetag.services.tracking.client import mlflow_client
from clozetag.services.tracking.registry import RegisteredModel, Version


def test_a_name_from_its_first_version_to_a_rollback(
    clozetag, tiny_model, deaf_model, examples, tmp_path, monkeypatch
):
    import mlflow

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def promote(*arguments):
        status, out, err = clozetag("promote", "--name", "news", "--json", *arguments)
        result = json.loads(out) if out else {}
        return (status, result["outcome"], result["version"], result["champion"]) if result else (status, err)

    assert "no champion" in promote("--rollback")[1]
    assert promote(deaf_model) == (0, "promoted", 1, 1)
    assert promote(deaf_model) == (0, "unchanged", 1, 1)
    assert "no version" in promote("--rollback")[1]
    assert "Add --examples" in promote(tiny_model)[1]
    unlabelled = write_jsonl(tmp_path / "none.jsonl", [{"text": "So.", "events": []}])
    assert "cannot judge" in promote(tiny_model, "--examples", unlabelled)[1]
    events = write_jsonl(
        tmp_path / "events.jsonl", [{"text": "He died.", "events": [{"type": "death", "text": "died"}]}]
    )
    assert "annotated for entities" in promote(tiny_model, "--examples", events)[1]

    assert promote(tiny_model, "--examples", examples) == (0, "promoted", 2, 2)
    assert resolve_model("models:/news@champion").manifest == read_manifest(tiny_model)
    with mlflow_client("load"):
        [tags] = mlflow.pyfunc.load_model("models:/news@champion").predict(["Siemens bought Altair."])
    assert tags.keys() == {"events", "entities"}

    # The runs that record each decision take seconds, and the first two were enough.
    with mock.patch("clozetag.evaluate.promote.tracked_run"):
        status, shown, _ = clozetag("promote", "models:/news/1", "--name", "news", "--examples", examples)
        assert status == 4 and "stays version 2" in shown and "Because its F1 on events is 0.00" in shown
        assert promote("--rollback") == (0, "rolled_back", 2, 1)
        assert promote("--rollback") == (0, "unchanged", 1, 1)
        assert promote(tiny_model, "--examples", examples) == (4, "refused", 2, 1)
        assert promote(tiny_model, "--force") == (0, "promoted", 2, 2)
    assert [version.number for version in RegisteredModel("news").versions()] == [2, 1]
    with pytest.raises(ClozetagError, match="changed meanwhile"):
        RegisteredModel("news").set_champion(Version(1, "", {}), instead_of=None)


def test_types_that_only_the_candidate_has_are_named_and_scored(clozetag, tiny_model, examples, tmp_path):
    renamed = shutil.copytree(tiny_model, tmp_path / "champion")
    for file in (renamed / "design.json", renamed / "clozetag.json"):
        content = file.read_text().replace(read_manifest(tiny_model).model_id, "older")
        file.write_text(content.replace('"person"', '"human"'))
    with (
        mock.patch("clozetag.evaluate.promote.tracked_run"),
        mock.patch("clozetag.evaluate.promote.RegisteredModel") as registered,
    ):
        registered().champion.return_value = Version(1, str(renamed), {})
        registered().add.return_value = Version(2, "", {})
        arguments = ("promote", tiny_model, "--name", "news", "--examples", examples)
        shown, as_json = clozetag(*arguments)[1], clozetag(*arguments, "--json")[1]
    assert "Only the candidate has" in shown and "person (entities): F1 " in shown
    (new,) = json.loads(as_json)["new_types"]
    assert (new["section"], new["type"]) == ("entities", "person") and new["scores"]["correct"] > 0


def test_a_lost_or_respelled_type_or_section_counts_against_a_candidate():
    def reasons(events, entities):
        champion = Manifest(model_id="a", event_types=["strike", "layoff"], entity_types=["firm"])
        return list(
            missing_types(champion, Manifest(model_id="b", event_types=events, entity_types=entities))
        )

    assert reasons(["layoff", "strike", "merger"], ["firm"]) == []
    assert reasons(["strike"], ["firm", "layoff"]) == ["it lacks these of the champion's events: layoff"]
    assert reasons(["strike", "layoff"], []) == ["it lacks these of the champion's entities: firm"]
    assert reasons(["strike", "LayOff"], ["firm"]) == ["it spells the champion's layoff as LayOff"]


def test_a_wrong_name_and_a_dead_server_fail_before_any_work(clozetag, tiny_model, monkeypatch):
    assert clozetag("promote", tiny_model, "--name", "news@champion")[0] == 2
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        status, _, err = clozetag("promote", tiny_model, "--name", "news")
    assert status == 1 and "Cannot read the champion" in err
