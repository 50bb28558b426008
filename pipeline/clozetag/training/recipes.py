"""Named sets of defaults. Whatever the user sets wins over them."""

from typing import Any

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
    return merged
