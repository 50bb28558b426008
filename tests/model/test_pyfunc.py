from dataclasses import asdict

from clozetag.services.tracking.runs import tracked_run
from clozetag.services.tracking.store import TrackingStore
from clozetag.settings import Settings


def test_a_logged_model_loads_through_mlflow_and_by_alias(tiny_model, tmp_path, monkeypatch):
    import mlflow
    import pandas

    from clozetag import Tagger

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with tracked_run("train", Settings()) as run:
        run.log_model(tiny_model)
    store, uri = TrackingStore.from_environment(), f"runs:/{run.run_id}/model"
    with monkeypatch.context() as users_script:
        users_script.setenv("MLFLOW_TRACKING_URI", store.uri)
        store.client().set_registered_model_alias("tiny", "best", mlflow.register_model(uri, "tiny").version)
        model = mlflow.pyfunc.load_model(uri, dst_path=str(tmp_path))

    texts = ["Siemens bought Altair on Monday.", ""]
    documents = list(Tagger.load(tiny_model).tag(texts))
    expected = [{name: asdict(document)[name] for name in ("events", "entities")} for document in documents]
    assert model.predict(texts) == model.predict(pandas.DataFrame({"text": texts})) == expected
    assert list(Tagger.load("models:/tiny@best").tag(texts)) == documents
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".pkl", ".pickle", ".pt")]
