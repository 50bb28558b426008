"""From inputs to a model's weights. Every worker runs this, with or without Ray."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import nn

from clozetag.labels.examples import Example
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.runtimes import make_encoder, mixed_precision
from clozetag.model.features import FeatureExtractor
from clozetag.model.heads import Heads
from clozetag.model.passages import Preprocessor
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import pos_model_folder
from clozetag.train.configure import initial_config, with_automatic_words, with_entity_words
from clozetag.train.dataset import LabelledPassage, Library, Origin, labelled_passages
from clozetag.train.entities.objective import entity_task
from clozetag.train.events import verbalizers
from clozetag.train.events.objectives import EventCourse
from clozetag.train.events.targets import plan_lessons
from clozetag.train.fitted import FittedModel
from clozetag.train.hybrid.fit import fit_hybrid
from clozetag.train.inputs import TrainingInputs
from clozetag.train.lexicon import Lexicon
from clozetag.train.loop import optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings


def fit(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> FittedModel:
    if settings.hybrid.method:
        return fit_hybrid(settings, inputs, group, partial(_fit_cloze, settings))
    return _fit_cloze(settings, inputs, group)


def _fit_cloze(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> FittedModel:
    torch.manual_seed(settings.seed)
    backbone = Backbone(settings.encoder.backbone).to(group.device)
    pos_model = pos_model_folder(settings.entities.pos_model) if inputs.ontology.entities else None
    pos = PosTagger(pos_model) if pos_model else None
    lexicon = Lexicon(backbone.vocabulary, inputs.ontology.language)
    config = initial_config(settings, inputs, backbone, lexicon, pos)
    seeds = {
        name: verbalizers.seed_triggers(name, type_, inputs.examples, lexicon)
        for name, type_ in inputs.ontology.events.items()
    }

    tuned, runtime = settings.fit.tuned_layers, settings.fit.runtime
    if tuned and runtime == "auto":  # Which would be int8, and that has no gradients.
        runtime = mixed_precision(group.device)
    encoder = make_encoder(backbone, config.layers, runtime)
    library = Library(FeatureExtractor(config, encoder), frozen=not tuned)
    texts = _texts(inputs, seeds, Preprocessor(config, backbone.vocabulary, pos), config)
    library.read_once(texts, list(filter(backbone.vocabulary.can_ask, settings.raw_text.templates)), group)

    config = with_entity_words(config, inputs.ontology, texts, backbone, lexicon)
    config = with_automatic_words(config, texts, backbone)
    library = replace(library, extractor=FeatureExtractor(config, encoder))
    heads = _new_heads(config, backbone).to(group.device)
    tasks, course = [], None
    if heads.events:
        lessons = plan_lessons(texts, seeds, settings.raw_text.event_weight, config.ontology.language)
        course = EventCourse(heads.events, inputs.ontology, seeds, library, backbone.vocabulary, lessons)
        course.start()
        tasks += course.tasks()
    if heads.entities:
        tasks.append(entity_task(heads.entities, config, texts, library, settings))

    backbone.unfreeze(None if tuned == "all" else tuned)
    weights = nn.ModuleDict({"heads": heads, **({"backbone": backbone} if tuned else {})})
    history = optimize(weights.train(), tasks, settings.fit, settings.seed, group)
    weights.eval()
    if tuned and course and settings.events.evidence:
        # On a GPU, the vocabulary has a copy of the embeddings from before they were tuned.
        backbone.vocabulary.embeddings = backbone.model.get_input_embeddings().weight.detach().cpu()
        library.read_once([text for text in texts if text.passage.words], (), group)
        course.keep_exemplars()
    return FittedModel(config, backbone, heads, pos_model, history)


def _new_heads(config: ModelConfig, backbone: Backbone) -> Heads:
    heads = Heads(config)
    for verbalizer in (head.verbalizer for head in (heads.events, heads.entities) if head is not None):
        verbalizer.start_from(*backbone.output_rows(verbalizer.words))
    if heads.events and config.events.identifier == "cls":  # A classifier is a verbalizer with no words.
        weight = heads.events.verbalizer.weight
        heads.events.verbalizer.start_from(0.02 * torch.randn_like(weight), torch.zeros(len(weight)))
    return heads


def _texts(
    inputs: TrainingInputs, seeds: dict[str, list[str]], preprocessor: Preprocessor, config: ModelConfig
) -> list[LabelledPassage]:
    language = inputs.ontology.language
    frames = [verbalizers.frame(name, seed, language) for name, some in seeds.items() for seed in some]
    sources: dict[Origin, Sequence[Example]] = {
        "example": inputs.examples,
        "frame": frames if config.events.evidence else [],
        "corpus": list(map(Example, inputs.corpus)),
        "plain": list(map(Example, inputs.plain)),
        "news": list(map(Example, inputs.news)),
    }
    texts = [
        text
        for origin, examples in sources.items()
        for text in labelled_passages(examples, origin, preprocessor)
    ]
    for text in texts:  # No prompt is asked whose answer nothing learns from.
        if text.origin in ("example", "news") and text.events is None:
            text.passage = replace(text.passage, words=[])
        if text.origin in ("example", "frame") and text.entities is None:
            text.passage = replace(text.passage, names=[])
    return texts
