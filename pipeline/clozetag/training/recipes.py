"""Named sets of defaults. Whatever the user sets wins over them."""

import contextlib
from typing import Any

from clozetag.errors import UsageError
from clozetag.examples.ontology import load_ontology

# One backbone serves both heads, so with any event type the paper recipe takes P4E's.
_PAPER_ENTITY_BACKBONE = "google-bert/bert-large-cased"

RECIPES: dict[str, dict[str, dict[str, Any]]] = {
    "default": {},
    "paper": {
        "encoder": {"backbone": "google-bert/bert-base-uncased", "packed": False, "window": 200},
        "events": {
            "evidence": False,
            "most_words": 1,
            "layer": 1.0,
            "attention_width": None,
            "condition": "keywords",
        },
        "entities": {"plain_runs": True, "combine": "max", "none": False, "probe": False},
        "hybrid": {"held_out": 0},
        "raw_text": {"words": 0, "background": False, "templates": []},
        "fit": {
            "tuned_layers": "all",
            "rounds": 0,
            "epochs": 20,
            "batch_size": 8,
            "head_rate": 2e-5,
            "penalty": 0,
            "runtime": "fp32",
        },
    },
}


def with_recipe(values: dict[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for group, defaults in RECIPES.get(str(values.get("recipe")), {}).items():
        if isinstance(given := values.get(group, {}), dict):
            merged[group] = defaults | given
    encoder = values.get("encoder", {})
    chooses = values.get("recipe") == "paper" and isinstance(encoder, dict) and "backbone" not in encoder
    if chooses and _has_entities_only(values.get("ontology")):
        merged["encoder"]["backbone"] = _PAPER_ENTITY_BACKBONE
    return merged


def _has_entities_only(ontology: Any) -> bool:
    with contextlib.suppress(UsageError):  # Training reads it again, and says what is wrong.
        return isinstance(ontology, str) and not load_ontology(ontology).events
    return False
