"""The one place where settings choose the parts of the event head."""

from collections.abc import Collection

from clozetag.labels.ontology import EventType
from clozetag.model.constants import EventConstants
from clozetag.model.events.ablations import ClsIdentifier, EnumeratingIdentifier, QaLocalizer, SpanLocalizer
from clozetag.model.events.conditioning import PromptConditioning, VectorConditioning
from clozetag.model.events.detector import EventDetector, Identifier
from clozetag.model.events.evidence import EvidenceDetector
from clozetag.model.events.localization import CrfLocalizer
from clozetag.model.events.settings import EventSettings

IDENTIFIERS: dict[str, type[Identifier]] = {
    "cloze": Identifier,
    "cls": ClsIdentifier,
    "enumerate": EnumeratingIdentifier,
}


def build_detector(
    settings: EventSettings, constants: EventConstants, types: Collection[EventType], width: int
) -> EventDetector:
    words = [[settings.null_word], *(type_.words for type_ in types)]
    identifier = IDENTIFIERS[settings.identifier](words, width, settings.combine)
    conditioning = (
        VectorConditioning() if settings.condition == "vector" else PromptConditioning(settings, types)
    )
    localizer = {
        "attention_crf": lambda: CrfLocalizer(width, settings.attention_width or width, constants),
        "crf": lambda: CrfLocalizer(width, None, constants),
        "qa": lambda: QaLocalizer(width),
        "span": lambda: SpanLocalizer(width),
    }[settings.localizer]()
    if settings.evidence:
        return EvidenceDetector(identifier, conditioning, localizer, constants)
    return EventDetector(identifier, conditioning, localizer)
