"""The loader that `mlflow.pyfunc.load_model` calls. Logged models name this module: never move it."""

from dataclasses import asdict
from typing import Any

from clozetag.errors import UsageError
from clozetag.model.tagger import Tagger


class TaggerModel:
    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """For a text, a list of texts or a table with a `text` column: each text's events and entities."""
        if hasattr(model_input, "columns") or isinstance(model_input, dict):
            if "text" not in model_input:
                raise UsageError("The input has no `text` column. Pass one, or a list of texts.")
            model_input = model_input["text"]
        return [
            {"events": list(map(asdict, tagged.events)), "entities": list(map(asdict, tagged.entities))}
            for tagged in self.tagger.tag([model_input] if isinstance(model_input, str) else model_input)
        ]


def _load_pyfunc(data_path: str) -> TaggerModel:
    return TaggerModel(Tagger.load(data_path))
