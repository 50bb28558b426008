"""The templates of TOKEN is a MASK (table 3), by the names that the paper gives them."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from clozetag.model.encoder.settings import EntityTemplate

TEMPLATES = {
    "T1": "[TOKEN] is a [MASK].",
    "T2": "[TOKEN] was a [MASK].",
    "T3": "[TOKEN] would be a [MASK].",
    "T4": "[TOKEN] a [MASK].",
    "T5": "[TOKEN] [MASK].",
    "T6": "[TOKEN] is an example of a [MASK].",
    "T7": "[TOKEN] is an instance of a [MASK].",
    "T8": "[TOKEN] denotes a [MASK].",
    "T9": "[TOKEN] is well-known to be a [MASK].",
    "T10": "Many people consider [TOKEN] to be a [MASK].",
    "T11": "[TOKEN] is a common [MASK] known to many people.",
    "T12": "There are many [MASK]s but [TOKEN] stands out nevertheless.",
    "T13": "A [MASK] like [TOKEN] is often mentioned in conversations.",
    "T14": "A [MASK] like [TOKEN].",
    "T15": "This [MASK], [TOKEN], is worth discussing.",
}


def _written_out(template: Any) -> Any:
    if not isinstance(template, str) or not re.fullmatch(r"[Tt]\d+", template):
        return template
    if template.upper() not in TEMPLATES:
        raise ValueError(f"the named templates are T1 to T{len(TEMPLATES)}")
    return TEMPLATES[template.upper()]


Template = Annotated[EntityTemplate, BeforeValidator(_written_out)]
"""A template, or the name of one."""
