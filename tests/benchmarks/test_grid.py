"""The grid, with a real MLflow store. Most rows are a baseline that only remembers words, for speed."""

import json
from collections import Counter
from pathlib import Path

import grid
import pytest
import yaml
from grid_data import draw
from grid_file import Data, read_grid
from p4e import sets

from clozetag.document import Document, Mention
from clozetag.errors import UsageError
from clozetag.labels.examples import load_examples
from clozetag.services.tracking.store import TrackingStore

TRIGGERS = {"purchase": ["bought", "acquired", "ordered"], "layoff": ["dismissed", "fired", "sacked"]}
SUBJECTS = ["Acme", "Borealis", "Corvid", "Dunmore"]
ROWS = [
    {
        "text": f"{subject} {trigger} them all.",
        "events": [{"type": name, "text": trigger}],
        "entities": [{"type": "company", "text": subject}],
    }
    for name, triggers in TRIGGERS.items()
    for trigger in triggers
    for subject in SUBJECTS
] + [{"text": f"It rained for {days} days.", "events": [], "entities": []} for days in range(30)]
trained = []


class Memory:
    def __init__(self, settings, fail=False):
        if fail:
            raise UsageError("It broke.")
        trained.append(settings.seed)
        self.examples = load_examples(settings.examples)

    def tag(self, texts, silent=False):
        for text in texts:
            found = [[] if silent else self.mentions(text, section) for section in ("events", "entities")]
            yield Document(text, [(0, len(text))], *found)

    def mentions(self, text, section):
        known = {o.text[x.start : x.end]: x.type for o in self.examples for x in getattr(o, section) or ()}
        places = ((word, name, text.find(word)) for word, name in known.items())
        return [Mention(name, word, at, at + len(word), 1) for word, name, at in places if at >= 0]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pool.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    (tmp_path / "events.yaml").write_text("events: [Purchase, Layoff]")
    (tmp_path / "entities.yaml").write_text("entities: [company]")
    trained.clear()
    return tmp_path


def write_grid(folder, rows, **more):
    data = {"pool": "${here}/pool.jsonl", "ontology": "${here}/events.yaml", "k": 1}
    every = {"data": data, "baseline": f"{__name__}:Memory"}
    content = {"name": folder.name, "report": {"R": "events.recall"}, "every": every, "rows": rows, **more}
    (folder / "grid.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return folder / "grid.yaml"


def run(file, *overrides):
    return grid.run_grid(*read_grid(file, overrides))


def data(folder, **values):
    return Data(**{"pool": str(folder / "pool.jsonl"), "ontology": str(folder / "events.yaml"), **values})


def test_runs_lie_under_one_parent_share_a_model_and_are_not_repeated(folder):
    file = write_grid(folder, {"memory": {}, "silent": {"evaluate.options.silent": True}}, seeds=[0, 1])
    table = run(file)
    # One sentence a type teaches a trigger that 3 of the type's other 11 sentences have.
    assert table.splitlines()[2:] == ["| memory | 27.3 ± 0.0 (2) |", "| silent | 0.0 ± 0.0 (2) |"]
    assert trained == [0, 1]
    assert run(file) == table
    assert "(3)" in run(file, "seeds=[0,1,2]")
    assert trained == [0, 1, 2]

    client = TrackingStore.from_environment().client()
    runs = client.search_runs([client.get_experiment_by_name("clozetag").experiment_id])
    [parent] = [one for one in runs if one.info.run_name == folder.name]
    children = [one for one in runs if one.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == 6
    assert len({one.data.params["examples"] for one in children}) == 3


def test_other_settings_data_or_code_run_again(folder, monkeypatch):
    file = write_grid(folder, {"memory": {}})
    run(file)
    run(file, "train.fit.epochs=3")
    (folder / "pool.jsonl").write_text("\n".join(map(json.dumps, ROWS[1:])))
    run(file)
    (folder / "events.yaml").write_text("events: {Purchase: [buy], Layoff: [fire]}")
    run(file)
    monkeypatch.setattr("grid_trial._code_digest", lambda _: "newer")
    run(file)
    assert len(trained) == 5


def test_a_failed_run_does_not_count_as_finished(folder):
    file = write_grid(folder, {"broken": {"options.fail": True}})
    for _ in range(2):
        with pytest.raises(UsageError, match="It broke"):
            run(file)


def test_entities_and_columns(folder):
    columns = {"one": {"data.k": 1}, "none": {"seeds": []}}
    rows = {"memory": {"data.ontology": "${here}/entities.yaml"}}
    table = run(write_grid(folder, rows, report={"R": "entities.recall"}, columns=columns))
    assert table.splitlines()[2] == "| memory | 21.7 (1) | not run |"  # 5 of the other 23


def test_the_product_is_trained_once_for_two_evaluations(folder, tiny_backbone, capsys):
    rows = {"found": {}, "gold": {"evaluate.gold_types": True}}
    settings = ["baseline=null", "data.k=9", f"train.encoder.backbone={tiny_backbone}"]
    settings += ["train.fit={rounds: 40, runtime: fp32}", "train.raw_text.background=false"]
    grid.main([str(write_grid(folder, rows)), *settings, "--models", str(folder / "models")])
    assert capsys.readouterr().out.splitlines()[2:] == ["| found | 100.0 (1) |", "| gold | 100.0 (1) |"]
    assert len(list((folder / "models").iterdir())) == 1


def test_the_spread_is_the_standard_deviation():
    assert grid._spread([{"f1": 0.5}, {"f1": 0.6}, {"f1": 0.7}], "f1") == "60.0 ± 10.0"


def test_each_seed_draws_k_a_type_and_tests_on_the_rest(folder):
    splits = [draw(data(folder, k=3), seed) for seed in (0, 0, 1)]
    assert splits[0] == splits[1] != splits[2]
    for split in splits:
        assert Counter(one.events[0].type for one in split.train) == {"Purchase": 3, "Layoff": 3}
        assert sorted(one.text for one in split.train + split.test) == sorted(row["text"] for row in ROWS)


def test_empty_sentences_join_both_sides(folder):
    split = draw(data(folder, k=4, empty=0.5), 0)
    assert Counter(bool(one.events) for one in split.train) == {True: 8, False: 4}
    assert Counter(bool(one.events) for one in split.test) == {True: 16, False: 8}
    assert not set(split.train) & set(split.test)
    (folder / "raw.jsonl").write_text('{"text": "Nothing happened."}')
    (folder / "pool.jsonl").write_text("\n".join(map(json.dumps, ROWS[:24])))
    (folder / "test.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    files = {"empty_pool": str(folder / "raw.jsonl"), "test": str(folder / "test.jsonl")}
    last = draw(data(folder, k=1, empty=0.5, **files), 0).train[-1]
    assert (last.text, last.events, last.entities) == ("Nothing happened.", (), None)


def test_copies_of_training_sentences_can_be_left_out(folder):
    twice = [str(folder / "pool.jsonl")] * 2
    for unseen in (False, True):
        split = draw(data(folder, pool=twice, k=2, unseen=unseen), 0)
        assert set(split.train).isdisjoint(split.test) == unseen


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"train.fit.epoch": 3}, "fit.epoch"),
        ({"data.pool": "${maven}"}, "maven=PATH"),
        ({"baseline": "json:nothing"}, "names no function"),
        ({"data": {"k": 99, "empty": 0}}, "No example is left"),
    ],
)
def test_a_slip_in_the_last_row_is_found_before_any_run(folder, row, message):
    with pytest.raises(UsageError, match=message):
        run(write_grid(folder, {"good": {}, "bad": row}))
    assert not trained


@pytest.mark.parametrize(
    "file", sorted(Path(sets.__file__).parent.glob("*.yaml")), ids=lambda file: file.name
)
def test_the_papers_grids_are_valid(file):
    content = yaml.safe_load(file.read_text())
    if "rows" in content:
        assert read_grid(file, [f"{name}=somewhere" for name in content["paths"]])[1]
    else:
        assert all(content["events"].values())


def triggers(example):
    return [(label.type, example.text[label.start : label.end]) for label in example.events]


def test_fewevent_as_distributed(tmp_path):
    row = {"tokens": ["They", "set", "up", "a", "firm"], "trigger": ["set", "up"], "position": [1, 3]}
    (file := tmp_path / "meta.json").write_text(json.dumps({"Business.Start-Org": [row]}))
    assert list(map(triggers, sets.fewevent(str(file)))) == [[("Business.Start-Org", "set up")]]
    with pytest.raises(UsageError, match="is not MAVEN"):
        sets.maven(str(file))


def test_maven_as_distributed(tmp_path):
    content = [{"sentence": text, "tokens": text.split()} for text in ("It rained .", "We paid and paid up")]
    mentions = [{"sent_id": 1, "offset": offset} for offset in ([3, 5], [1, 2])]
    document = {"content": content, "events": [{"type": "Commerce_pay", "mention": mentions}]}
    (file := tmp_path / "valid.jsonl").write_text(json.dumps(document) + "\n\n")
    paid = [("Commerce_pay", "paid"), ("Commerce_pay", "paid up")]
    assert list(map(triggers, sets.maven(str(file)))) == [[], paid]
