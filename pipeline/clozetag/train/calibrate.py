"""Fitting a model's scores and thresholds to the user's labelled sample."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clozetag.evaluate.calibration import ScoredMentions, best_threshold, platt
from clozetag.evaluate.scores import Alignment, align
from clozetag.labels.examples import Example
from clozetag.model.cloze import ClozeModel
from clozetag.model.config import SCALES, ModelConfig, Scale

# Flat enough that no score rounds to 1, and lets through all with log odds over -6.
_OPEN = Scale(slope=0.25, threshold=Scale(slope=0.25).score(-6))
# A type with fewer labels in the sample takes the threshold of all types together.
_MIN_LABELS = 20


def calibrated(
    cloze: ClozeModel, dev: Sequence[Example], precision: float | None
) -> tuple[ModelConfig, dict[str, Any]]:
    """The new config and, by section, the points of its plots. A threshold in the ontology stays."""
    config = opened = cloze.network.config
    for section in SCALES:
        opened = opened.with_decoding(section, _OPEN, dict.fromkeys(getattr(config.ontology, section)))
    documents = cloze.with_config(opened).documents([example.text for example in dev])
    plots = {}
    for section, field in SCALES.items():
        types, before = getattr(config.ontology, section), getattr(config, field)
        logits = _with_logits(align(dev, documents, section))
        if not logits.labelled or not len(logits.values):
            continue
        slope, shift = platt(logits, before.slope, before.shift)
        scale = Scale(slope=slope, shift=shift)
        overall = _scored(logits, scale)
        thresholds = {}
        for name in (name for name, type_ in types.items() if type_.threshold is None):
            own = _scored(_with_logits(align(dev, documents, section, {name})), scale)
            thresholds[name] = best_threshold(own, precision) if own.labelled >= _MIN_LABELS else None
        scale = scale.model_copy(update={"threshold": best_threshold(overall, precision) or before.threshold})
        config = config.with_decoding(section, scale, thresholds)
        _, precisions, recalls = overall.curve()
        curve = np.stack([recalls, precisions], axis=1)[:: max(1, len(recalls) // 200)]
        plots[section] = {"reliability": overall.reliability(), "precision_recall": curve.round(4).tolist()}
    return config, plots


def _with_logits(rows: Iterable[Alignment]) -> ScoredMentions:
    """With the heads' log odds, worked back from the scores of the open scale."""
    scores: list[float] = []
    correct, labelled = [], 0
    for row in rows:
        scores += row.scores.values()
        correct += [found in row.labelled for found in row.scores]
        labelled += len(row.labelled)
    values = np.clip(scores, 0, 1 - 1e-9)
    return ScoredMentions(
        np.log(values / (1 - values)) / _OPEN.slope, np.array(correct, dtype=bool), labelled
    )


def _scored(logits: ScoredMentions, scale: Scale) -> ScoredMentions:
    return replace(logits, values=np.array([scale.score(value) for value in logits.values]))
