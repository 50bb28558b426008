"""What is measured on a fitted model, through the tagger that `annotate` will use."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from clozetag.document import Document
from clozetag.evaluate.scores import Scores, score
from clozetag.labels.examples import SECTIONS, Example, Label
from clozetag.labels.ontology import Ontology
from clozetag.model import folder as files
from clozetag.model.tagger import Tagger
from clozetag.services.terminal import warn
from clozetag.train.calibrate import calibrated
from clozetag.train.inputs import TrainingInputs
from clozetag.train.sampling import interleave
from clozetag.train.settings import TrainSettings

_COMPARED_SENTENCES, _SCORED_EXAMPLES = 60, 200
# Mentions at a threshold flip under any rounding, so a few differences say nothing.
_ALLOWED_FRACTION, _ALLOWED_COUNT = 0.05, 4


def finish(folder: Path, settings: TrainSettings, inputs: TrainingInputs) -> files.Card:
    """Chooses the CPU's runtime, calibrates the scores, and writes the card."""
    card = files.read_card(folder)
    tagger = Tagger.load(folder, runtime="fp32" if settings.fit.runtime == "fp32" else "auto", device="cpu")
    if tagger.runtime != "fp32":
        exact = Tagger.load(folder, runtime="fp32", device="cpu")
        card.agreement, holds = _agreement(tagger, exact, inputs)
        tagger = tagger if holds else exact
    card.cpu_runtime = "fp32" if tagger.runtime == "fp32" else "auto"
    card.training |= {"recipe": settings.recipe, "seed": settings.seed, "examples": len(inputs.examples)}
    if inputs.dev:
        assert tagger.cloze
        config, card.plots = calibrated(tagger.cloze, inputs.dev, settings.precision)
        files.write_config(folder, config, card)
        tagger = Tagger(tagger.cloze.with_config(config))
        dev = _scores(tagger, inputs.dev)
        card.scores["dev"] = _headlines(dev)
        if settings.precision:
            missed = list(_below_precision(settings.precision, dev, config.ontology))
            card.training["precision_missed"] = missed
            if missed:
                heading = f"precision={settings.precision:g} was not reached on the labelled sample:"
                warn("\n  ".join([heading, *missed]))
    card.scores["examples"] = _headlines(_scores(tagger, inputs.examples[:_SCORED_EXAMPLES]))
    files.write_card(folder, card)
    return card


def _agreement(fast: Tagger, exact: Tagger, inputs: TrainingInputs) -> tuple[float, bool]:
    """The F1 of one runtime's mentions against the other's, and whether that is good enough."""
    examples = (example.text for example in inputs.examples)
    texts = list(islice(interleave(examples, inputs.corpus, inputs.news), _COMPARED_SENTENCES))
    found, wanted = _mentions(fast.tag(texts)), _mentions(exact.tag(texts))
    differences = len(found ^ wanted)
    agreement = 1 - differences / max(len(found) + len(wanted), 1)
    return agreement, agreement >= 1 - _ALLOWED_FRACTION or differences <= _ALLOWED_COUNT


def _mentions(documents: Iterable[Document]) -> set[tuple[int, Label]]:
    return {
        (number, Label.of(mention))
        for number, document in enumerate(documents)
        for mention in (*document.events, *document.entities)
    }


def _scores(tagger: Tagger, examples: Sequence[Example]) -> Scores:
    return score(examples, tagger.tag(example.text for example in examples))


def _headlines(scores: Scores) -> dict[str, Any]:
    figures = {"precision", "recall", "f1"}
    return scores.model_dump(include={"events": figures, "entities": figures}, exclude_none=True)


def _below_precision(target: float, scores: Scores, ontology: Ontology) -> Iterator[str]:
    """By the final scores, so whatever the cause: no threshold that will do, a shared one or a fixed one."""
    for name in SECTIONS:
        types, section = getattr(ontology, name), getattr(scores, name)
        if types and not (section and section.labelled):
            yield f"{name}: the sample has no labels of them, so their thresholds are unchanged"
        elif types:
            by_type = [(type_, counts) for type_, counts in section.by_type.items() if type_ in types]
            for type_, counts in [(f"all {name}", section), *by_type]:
                if not counts.found:
                    yield f"{type_}: nothing was found"
                elif counts.precision < target:
                    yield f"{type_}: {counts.precision:.2f} ({counts.correct:,} right of {counts.found:,})"
