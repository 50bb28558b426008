"""Named sets of defaults. Whatever the user sets wins over them."""

import contextlib
from typing import Any

from pydantic import BaseModel

from clozetag.errors import ClozetagError, UsageError
from clozetag.labels.ontology import Ontology
from clozetag.labels.ontology_file import load_ontology
from clozetag.text.languages.identification import language_name
from clozetag.text.languages.rules import rules_of, supported_languages

# One backbone serves both heads, so with any event type the paper recipe takes P4E's.
_PAPER_ENTITY_BACKBONE = "google-bert/bert-large-cased"

RECIPES: dict[str, dict[str, dict[str, Any]]] = {
    "default": {},
    "quick": {"teacher": {"enabled": False}},
    "best": {"encoder": {"backbone": "FacebookAI/roberta-large"}},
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
        "spans": {"learn": False},
        "teacher": {"enabled": False},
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

# What a language without a folder of its own has to be given, by the section of the ontology that needs it.
_NEEDED = {
    "encoder.backbone": ("", "a masked language model that knows it, such as FacebookAI/xlm-roberta-base"),
    "events.template": ("events", 'its words for "This text describes a [MASK] event."'),
    "events.null_word": ("events", 'its word for "none"'),
    "entities.pos_model": ("entities", "a spaCy pipeline for it: an installed package, or a folder"),
    "entities.templates": ("entities", 'its words for "[TOKEN] is a [MASK]."'),
}


def with_recipe(values: dict[str, Any]) -> dict[str, Any]:
    """The user's values over the recipe's, over those of the ontology's language."""
    ontology = _readable(values.get("ontology"))
    language = ontology.language if ontology else "en"
    recipe = RECIPES.get(str(values.get("recipe")), {})
    if "encoder" in recipe and language != "en":  # The recipes' backbones are English.
        recipe = recipe | {"encoder": {k: v for k, v in recipe["encoder"].items() if k != "backbone"}}
    elif values.get("recipe") == "paper" and ontology and not ontology.events:
        recipe = recipe | {"encoder": recipe["encoder"] | {"backbone": _PAPER_ENTITY_BACKBONE}}
    merged = dict(values)
    for layer in (recipe, rules_of(language).settings):
        for group, defaults in layer.items():
            given = merged.get(group, {})
            if isinstance(given, BaseModel):
                merged[group] = given if layer is recipe else defaults | given.model_dump(exclude_unset=True)
            elif isinstance(given, dict):
                merged[group] = defaults | given
    return merged


def _readable(ontology: Any) -> Ontology | None:
    with contextlib.suppress(ClozetagError, OSError):  # Training reads it again, and says what is wrong.
        return load_ontology(ontology) if isinstance(ontology, str) else None
    return None


def check_language(settings: BaseModel, ontology: Ontology) -> None:
    """Refuses to train another language on settings that are English by default."""
    missing = [
        f"  {key}: {what}"
        for key, (section, what) in _NEEDED.items()
        if (not section or getattr(ontology, section))
        and key.split(".")[1] not in getattr(settings, key.split(".")[0]).model_fields_set
    ]
    if missing and ontology.language != "en":
        built_in = " and ".join(sorted(map(language_name, supported_languages())))
        advice = f"{built_in} are built in. For {language_name(ontology.language)}, add these settings"
        raise UsageError("\n".join([f"{advice}, as key=value or in a --config file:", *missing]))
