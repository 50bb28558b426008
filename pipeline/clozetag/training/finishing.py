"""What is measured on a fitted model, through the tagger that the nights will use."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from clozetag.document import Document
from clozetag.evaluation.scores import score
from clozetag.examples.labelled import Example, Label
from clozetag.model import folder as files
from clozetag.model.tagger import Tagger
from clozetag.training.calibrating import calibrated
from clozetag.training.material import Material
from clozetag.training.sampling import in_turn
from clozetag.training.settings import TrainSettings

_COMPARED_SENTENCES, _SCORED_EXAMPLES = 60, 200
# Mentions at a threshold flip under any rounding, so a few differences say nothing.
_ALLOWED_SHARE, _ALLOWED_COUNT = 0.05, 4


def finish(folder: Path, settings: TrainSettings, material: Material) -> files.Card:
    """Chooses the CPU's runtime, calibrates the scores, and writes the card."""
    card = files.read_card(folder)
    tagger = Tagger.load(folder, runtime="fp32" if settings.fit.runtime == "fp32" else "auto", device="cpu")
    if tagger.runtime != "fp32":
        exact = Tagger.load(folder, runtime="fp32", device="cpu")
        card.agreement, holds = _agreement(tagger, exact, material)
        tagger = tagger if holds else exact
    card.cpu_runtime = "fp32" if tagger.runtime == "fp32" else "auto"
    card.training |= {"recipe": settings.recipe, "seed": settings.seed, "examples": len(material.examples)}
    if material.dev:
        assert tagger.cloze
        design, card.plots = calibrated(tagger.cloze, material.dev, settings.precision)
        files.write_design(folder, design, card)
        tagger = Tagger(tagger.cloze.decoding_by(design))
        card.scores["dev"] = _scores(tagger, material.dev)
    card.scores["examples"] = _scores(tagger, material.examples[:_SCORED_EXAMPLES])
    files.write_card(folder, card)
    return card


def _agreement(fast: Tagger, exact: Tagger, material: Material) -> tuple[float, bool]:
    """The F1 of one runtime's mentions against the other's, and whether that is good enough."""
    examples = (example.text for example in material.examples)
    texts = list(islice(in_turn(examples, material.corpus, material.news), _COMPARED_SENTENCES))
    found, wanted = _mentions(fast.tag(texts)), _mentions(exact.tag(texts))
    differences = len(found ^ wanted)
    agreement = 1 - differences / max(len(found) + len(wanted), 1)
    return agreement, agreement >= 1 - _ALLOWED_SHARE or differences <= _ALLOWED_COUNT


def _mentions(documents: Iterable[Document]) -> set[tuple[int, Label]]:
    return {
        (number, Label.of(mention))
        for number, document in enumerate(documents)
        for mention in (*document.events, *document.entities)
    }


def _scores(tagger: Tagger, examples: Sequence[Example]) -> dict[str, Any]:
    scores = score(examples, tagger.tag(example.text for example in examples))
    figures = {"precision", "recall", "f1"}
    return scores.model_dump(include={"events": figures, "entities": figures}, exclude_none=True)
