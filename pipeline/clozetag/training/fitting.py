"""From material to a model's weights. Every worker runs this, with or without Ray."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import nn

from clozetag.encoder.backbone import Backbone
from clozetag.encoder.runtimes import make_encoder, mixed_precision
from clozetag.examples.labelled import Example
from clozetag.model.design import Design
from clozetag.model.heads import Heads
from clozetag.model.passages import Preparer
from clozetag.model.reader import Reader
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import pos_model_folder
from clozetag.training import event_words
from clozetag.training.designing import first_design, with_automatic_words, with_entity_words
from clozetag.training.entity_tasks import entity_task
from clozetag.training.event_lessons import plan_lessons
from clozetag.training.event_tasks import EventCourse
from clozetag.training.fitted import Fitted
from clozetag.training.hybridizing import fit_hybrid
from clozetag.training.lexicon import Lexicon
from clozetag.training.loop import optimize
from clozetag.training.material import Material
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team
from clozetag.training.texts import Library, Origin, Text, texts_of


def fit(settings: TrainSettings, material: Material, team: Team) -> Fitted:
    if settings.hybrid.method:
        return fit_hybrid(settings, material, team, partial(_fit_cloze, settings))
    return _fit_cloze(settings, material, team)


def _fit_cloze(settings: TrainSettings, material: Material, team: Team) -> Fitted:
    torch.manual_seed(settings.seed)
    backbone = Backbone(settings.encoder.backbone).to(team.device)
    pos_model = pos_model_folder(settings.entities.pos_model) if material.ontology.entities else None
    pos = PosTagger(pos_model) if pos_model else None
    lexicon = Lexicon(backbone.vocabulary, material.ontology.language)
    design = first_design(settings, material, backbone, lexicon, pos)
    seeds = {
        name: event_words.seed_triggers(name, type_, material.examples, lexicon)
        for name, type_ in material.ontology.events.items()
    }

    tuned, runtime = settings.fit.tuned_layers, settings.fit.runtime
    if tuned and runtime == "auto":  # Which would be int8, and that has no gradients.
        runtime = mixed_precision(team.device)
    encoder = make_encoder(backbone, design.layers, runtime)
    library = Library(Reader(design, encoder), frozen=not tuned)
    texts = _texts(material, seeds, Preparer(design, backbone.vocabulary, pos), design)
    library.read_once(texts, list(filter(backbone.vocabulary.can_ask, settings.raw_text.templates)), team)

    design = with_entity_words(design, material.ontology, texts, backbone, lexicon)
    design = with_automatic_words(design, texts, backbone)
    library = replace(library, reader=Reader(design, encoder))
    heads = _new_heads(design, backbone).to(team.device)
    tasks, course = [], None
    if heads.events:
        lessons = plan_lessons(texts, seeds, settings.raw_text.event_weight, design.ontology.language)
        course = EventCourse(heads.events, material.ontology, seeds, library, backbone.vocabulary, lessons)
        course.start()
        tasks += course.tasks()
    if heads.entities:
        tasks.append(entity_task(heads.entities, design, texts, library, settings))

    backbone.unfreeze(None if tuned == "all" else tuned)
    weights = nn.ModuleDict({"heads": heads, **({"backbone": backbone} if tuned else {})})
    history = optimize(weights.train(), tasks, settings.fit, settings.seed, team)
    weights.eval()
    if tuned and course and settings.events.evidence:
        # On a GPU, the vocabulary has a copy of the embeddings from before they were tuned.
        backbone.vocabulary.embeddings = backbone.model.get_input_embeddings().weight.detach().cpu()
        library.read_once([text for text in texts if text.passage.words], (), team)
        course.keep_exemplars()
    return Fitted(design, backbone, heads, pos_model, history)


def _new_heads(design: Design, backbone: Backbone) -> Heads:
    heads = Heads(design)
    for verbalizer in (head.verbalizer for head in (heads.events, heads.entities) if head is not None):
        verbalizer.start_from(*backbone.output_rows(verbalizer.words))
    if heads.events and design.events.identifier == "cls":  # A classifier is a verbalizer with no words.
        weight = heads.events.verbalizer.weight
        heads.events.verbalizer.start_from(0.02 * torch.randn_like(weight), torch.zeros(len(weight)))
    return heads


def _texts(material: Material, seeds: dict[str, list[str]], preparer: Preparer, design: Design) -> list[Text]:
    language = material.ontology.language
    frames = [event_words.frame(name, seed, language) for name, some in seeds.items() for seed in some]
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
