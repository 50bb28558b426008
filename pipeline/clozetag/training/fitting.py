"""From material to a model's weights. Every worker runs this, with or without Ray."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import nn

from clozetag.encoder.backbone import Backbone
from clozetag.encoder.runtimes import make_encoder, mixed_precision
from clozetag.entities.background import own_words, share_out
from clozetag.entities.typer import KINDS
from clozetag.errors import UsageError
from clozetag.examples.labelled import Example
from clozetag.examples.ontology import Ontology
from clozetag.model import folder as files
from clozetag.model.design import Design, Scale
from clozetag.model.heads import Heads
from clozetag.model.passages import Preparer
from clozetag.model.reader import Reader
from clozetag.text.pos import PosTagger, pos_model_folder
from clozetag.training import entity_words, event_words
from clozetag.training.entity_tasks import entity_task
from clozetag.training.event_tasks import EventCourse
from clozetag.training.lexicon import Lexicon
from clozetag.training.loop import optimize
from clozetag.training.material import Material
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team
from clozetag.training.texts import Library, Origin, Text, texts_of

# Raw text taken as "no event" makes the evidence too shy by about this much, in log odds.
_EVENT_SHIFT = 1.5
_ENTITY_THRESHOLD = 0.35


@dataclass(frozen=True)
class Fitted:
    design: Design
    backbone: Backbone
    heads: Heads
    pos_model: Path | None
    history: list[dict[str, float]]

    def save(self, folder: Path) -> None:
        files.write_weights(folder, self.backbone.cpu(), self.heads.cpu(), self.pos_model)
        files.write_design(folder, self.design, files.Card(training={"history": self.history}))


def fit(settings: TrainSettings, material: Material, team: Team) -> Fitted:
    torch.manual_seed(settings.seed)
    backbone = Backbone(settings.encoder.backbone).to(team.device)
    pos_model = pos_model_folder(settings.entities.pos_model) if material.ontology.entities else None
    pos = PosTagger(pos_model) if pos_model else None
    lexicon = Lexicon(backbone.vocabulary)
    design = _first_design(settings, material, backbone, lexicon, pos)
    seeds = {
        name: event_words.seed_triggers(name, type_, material.examples, lexicon)
        for name, type_ in material.ontology.events.items()
    }

    tuned, runtime = settings.fit.tuned_layers, settings.fit.runtime
    encoder = make_encoder(
        backbone, design.layers, mixed_precision(team.device) if tuned and runtime == "auto" else runtime
    )
    library = Library(Reader(design, encoder), frozen=not tuned)
    texts = _texts(material, seeds, Preparer(design, backbone.vocabulary, pos), design)
    library.read_once(texts, settings.raw_text.templates, team)

    design = _with_entity_words(design, material.ontology, texts, backbone)
    heads = Heads(design)
    for head in filter(None, (heads.events, heads.entities)):
        head.verbalizer.start_from(*backbone.output_rows(head.verbalizer.words))
    heads.to(team.device)
    tasks, course = [], None
    if heads.events:
        course = EventCourse(heads.events, material.ontology.events, seeds, library, backbone.vocabulary)
        course.plan(texts, settings.raw_text.event_weight)
        course.start()
        tasks += course.tasks()
    if heads.entities:
        tasks.append(entity_task(heads.entities, design, texts, library, settings))

    backbone.unfreeze(None if tuned == "all" else tuned)
    weights = nn.ModuleDict({"heads": heads, **({"backbone": backbone} if tuned else {})})
    history = optimize(weights.train(), tasks, settings.fit, settings.seed, team)
    weights.eval()
    if tuned and course and settings.events.evidence:
        library.read_once([text for text in texts if text.passage.words], (), team)
        course.keep_exemplars()
    return Fitted(design, backbone, heads, pos_model, history)


def _first_design(
    settings: TrainSettings,
    material: Material,
    backbone: Backbone,
    lexicon: Lexicon,
    pos: PosTagger | None,
) -> Design:
    """Complete but for the entity types' further words, which need the encoder's answers."""
    given, vocabulary = material.ontology, backbone.vocabulary
    if blank := [
        word
        for t in (*given.events.values(), *given.entities.values())
        for word in t.words
        if not vocabulary.ids(word)
    ]:
        raise UsageError(f"The backbone has no piece for the word {blank[0]!r}. Take it out of the ontology.")
    events = {
        name: event_words.filled_in(name, t, material.examples, lexicon) for name, t in given.events.items()
    }
    words = own_words(given.entities, backbone.vocabulary.is_word)
    entities = {
        name: t.model_copy(update={"words": words[name], "candidates": KINDS})
        for name, t in given.entities.items()
    }
    design = Design(
        # A folder's path says nothing of the model, and would enter its id.
        encoder=settings.encoder.model_copy(update={"backbone": _public(settings.encoder.backbone)}),
        events=settings.events,
        entities=settings.entities.model_copy(update={"pos_model": _public(settings.entities.pos_model)}),
        shape=vocabulary.shape,
        ontology=Ontology(events=events, entities=entities),
        event_scale=Scale(shift=_EVENT_SHIFT if settings.events.evidence else 0),
        entity_scale=Scale(threshold=_ENTITY_THRESHOLD if settings.entities.none else 0),
    )
    labelled = texts_of(
        [one for one in material.examples if one.entities], "example", Preparer(design, vocabulary, pos)
    )
    for name, type_ in given.entities.items():
        kinds = type_.candidates or entity_words.inferred_kinds(name, words[name][0], labelled)
        entities[name] = entities[name].model_copy(update={"candidates": kinds})
    return design.model_copy(update={"ontology": Ontology(events=events, entities=entities)})


def _public(name: str) -> str:
    return Path(name).name if Path(name).is_dir() else name


def _texts(material: Material, seeds: dict[str, list[str]], preparer: Preparer, design: Design) -> list[Text]:
    frames = [event_words.frame(name, trigger) for name, triggers in seeds.items() for trigger in triggers]
    sources: dict[Origin, Sequence[Example]] = {
        "example": material.examples,
        "frame": frames if design.events.evidence else [],
        "corpus": list(map(Example, material.corpus)),
        "plain": list(map(Example, material.plain)),
        "news": list(map(Example, material.news)),
    }
    texts = [text for origin, examples in sources.items() for text in texts_of(examples, origin, preparer)]
    for text in texts:  # No prompt is asked whose answer nothing learns from.
        if text.origin in ("example", "news") and text.events is None:
            text.passage = replace(text.passage, words=[])
        if text.origin in ("example", "frame") and text.entities is None:
            text.passage = replace(text.passage, names=[])
    return texts


def _with_entity_words(design: Design, given: Ontology, texts: Sequence[Text], backbone: Backbone) -> Design:
    types = design.ontology.entities
    own = {name: type_.words for name, type_ in types.items()}
    words, none = {name: list(words) for name, words in own.items()}, []
    if design.entities.none and types:
        words, none = share_out(own, backbone.vocabulary.is_word)
    taken = {*none, *(word for some in words.values() for word in some)}
    for name, fillers in entity_words.fillers(texts, backbone).items():
        if not given.entities[name].words:
            words[name] += [word for word in fillers if word not in taken]
    entities = {name: type_.model_copy(update={"words": tuple(words[name])}) for name, type_ in types.items()}
    ontology = design.ontology.model_copy(update={"entities": entities})
    return design.model_copy(update={"ontology": ontology, "none_words": tuple(none)})
