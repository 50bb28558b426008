"""Fitting a model's scores and thresholds to the user's labelled sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clozetag.document import Document
from clozetag.evaluation.calibration import Verdicts, best_threshold, platt
from clozetag.examples.labelled import Example, Label
from clozetag.model.cloze import Cloze
from clozetag.model.design import Design, Scale

SCALES = {"events": "event_scale", "entities": "entity_scale"}
# Flat enough that no score rounds to 1, and lets through all with log odds over -6.
_OPEN = Scale(slope=0.25, threshold=Scale(slope=0.25).score(-6))
# A type with fewer labels in the sample takes the threshold of all types together.
_LABELS_A_THRESHOLD = 20


def calibrated(
    cloze: Cloze, design: Design, dev: Sequence[Example], precision: float | None
) -> tuple[Design, dict[str, Any]]:
    """The new design and, by section, the points of its plots. A threshold in the ontology stays."""
    opened = design
    for section, key in SCALES.items():
        opened = _with(opened, section, dict.fromkeys(getattr(design.ontology, section)), **{key: _OPEN})
    documents = cloze.decoding_by(opened).documents([example.text for example in dev])
    plots = {}
    for section, key in SCALES.items():
        types, before = getattr(design.ontology, section), getattr(design, key)
        odds = _verdicts(dev, documents, section, set(types))
        if not odds.labelled or not len(odds.values):
            continue
        slope, shift = platt(odds, before.slope, before.shift)
        scale = Scale(slope=slope, shift=shift)
        overall = _scored(odds, scale)
        thresholds = {}
        for name in (name for name, type_ in types.items() if type_.threshold is None):
            own = _scored(_verdicts(dev, documents, section, {name}), scale)
            thresholds[name] = best_threshold(own, precision) if own.labelled >= _LABELS_A_THRESHOLD else None
        scale = scale.model_copy(update={"threshold": best_threshold(overall, precision) or before.threshold})
        design = _with(design, section, thresholds, **{key: scale})
        _, precisions, recalls = overall.curve()
        curve = np.stack([recalls, precisions], axis=1)[:: max(1, len(recalls) // 200)]
        plots[section] = {"reliability": overall.reliability(), "precision_recall": curve.round(4).tolist()}
    return design, plots


def _with(design: Design, section: str, thresholds: Mapping[str, float | None], **scale: Scale) -> Design:
    types = {
        name: type_.model_copy(update={"threshold": thresholds.get(name, type_.threshold)})
        for name, type_ in getattr(design.ontology, section).items()
    }
    return design.with_types(**{section: types}).model_copy(update=scale)


def _verdicts(
    dev: Sequence[Example], documents: Sequence[Document], section: str, types: set[str]
) -> Verdicts:
    scores, correct, labelled = [], [], 0
    for example, document in zip(dev, documents, strict=True):
        if (labels := getattr(example, section)) is not None:
            labelled += sum(label.type in types for label in labels)
            for one in (one for one in getattr(document, section) if one.type in types):
                scores.append(one.score)
                correct.append(Label(one.type, one.start_char, one.end_char) in labels)
    values = np.clip(scores, 0, 1 - 1e-9)
    return Verdicts(np.log(values / (1 - values)) / _OPEN.slope, np.array(correct, dtype=bool), labelled)


def _scored(odds: Verdicts, scale: Scale) -> Verdicts:
    return replace(odds, values=np.array([scale.score(value) for value in odds.values]))
