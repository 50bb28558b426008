"""Reading the configs of earlier releases. These values describe stored models: never edit them."""

from typing import Any

from clozetag.labels.cleaning import find_address_types
from clozetag.labels.ontology import Ontology

# Releases 0.1.0 and 0.2.0 stored no constants, and had these in their code.
_CLOZE_CONSTANTS = {
    "events": {
        "cloze_weight": 0.1,
        "similarity_prior": [3.0, 3.0, 2.5, 4.0, 5.0],
        "bias_prior": -10.0,
        "hint_prior": [[0.0, 0.0, 0.0, 0.0], [0.0, 1.5, 0.0, 3.0], [-1.5, 1.5, 10.0, 0.0]],
        "best_word_hint": [2.0, -2.0],
        "hint_range": [-4.0, 3.0],
        "join_ramp": [3.0, -1.0],
        "description_pieces": 64,
    },
    "entities": {
        "temperature": 0.7,
        "cloze_weight": 0.5,
        "term_bonus": 8.0,
        "name_pieces": 24,
        "max_chars": 150,
    },
}
_STUDENT_CONSTANTS = {"steepness": 2.0, "shape_scale": 3.0, "max_word_chars": 40}


def migrate_config(stored: Any) -> Any:
    """A config's JSON, with what its release did not store."""
    if not isinstance(stored, dict):
        return stored  # Validation refuses it.
    entities = Ontology.model_validate(stored.get("ontology", {})).entities
    defaults = {
        "constants": _STUDENT_CONSTANTS if "size" in stored else _CLOZE_CONSTANTS,
        "address_types": find_address_types((), {name: type_.terms for name, type_ in entities.items()}),
    }
    return defaults | stored
