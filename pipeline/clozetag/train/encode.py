"""Training's slow step: from the inputs to a config, a dataset and its features."""

from dataclasses import dataclass
from pathlib import Path

from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.runtimes import make_encoder, mixed_precision
from clozetag.model.features import FeatureExtractor
from clozetag.model.passages import Preprocessor
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import pos_model_folder
from clozetag.train.configure import initial_config, with_chosen_verbalizers
from clozetag.train.dataset import Dataset, build_dataset
from clozetag.train.events.verbalizers import frame, seed_triggers
from clozetag.train.features import FeatureCache, FineTuningFeatures
from clozetag.train.inputs import TrainingInputs
from clozetag.train.lexicon import Lexicon
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from clozetag.train.teacher.events import described_seeds, predicates, types_to_teach
from clozetag.train.teacher.labelling import with_event_answers
from clozetag.train.teacher.models import Teacher


@dataclass(frozen=True)
class Encoded:
    config: ModelConfig
    backbone: Backbone
    pos_model: Path | None
    dataset: Dataset
    features: FeatureCache
    teacher: Teacher | None = None


def encode(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> Encoded:
    ontology = inputs.ontology
    backbone = Backbone(settings.encoder.backbone).to(group.device)
    teacher = (
        Teacher(settings.teacher, group) if settings.teacher.enabled and ontology.language == "en" else None
    )
    described = types_to_teach(ontology, inputs.examples) if teacher and settings.events.evidence else {}
    pos_model = pos_model_folder(settings.entities.pos_model) if ontology.entities or described else None
    pos = PosTagger(pos_model) if pos_model else None
    lexicon = Lexicon(backbone.vocabulary, ontology.language)
    own = (
        {name: predicates(teacher, pos, name, t) for name, t in described.items()} if teacher and pos else {}
    )
    entity_pos = pos if ontology.entities else None
    config = initial_config(settings, inputs, backbone, lexicon, entity_pos, own)

    seeds = {
        name: described_seeds(teacher, own[name], lexicon)
        if teacher and name in own and not type_.keywords
        else seed_triggers(name, type_, inputs.examples, lexicon)
        for name, type_ in ontology.events.items()
    }
    frames = [frame(name, seed, ontology.language) for name, some in seeds.items() for seed in some]
    preprocessor = Preprocessor(config, backbone.vocabulary, entity_pos)
    dataset = build_dataset(inputs, seeds, frames if config.events.evidence else [], preprocessor)
    if own and teacher and pos:
        dataset = with_event_answers(dataset, own, teacher, pos)

    features = _feature_cache(settings, config, backbone, group)
    features(one.passage for one in dataset.passages)
    config = with_chosen_verbalizers(config, dataset, features, backbone, lexicon)
    return Encoded(config, backbone, pos_model if ontology.entities else None, dataset, features, teacher)


def _feature_cache(
    settings: TrainSettings, config: ModelConfig, backbone: Backbone, group: ProcessGroup
) -> FeatureCache:
    tuned, runtime = settings.fit.tuned_layers, settings.fit.runtime
    if tuned and runtime == "auto":  # Which would be int8, and that has no gradients.
        runtime = mixed_precision(group.device)
    extractor = FeatureExtractor(config, make_encoder(backbone, config.layers, runtime))
    templates = list(filter(backbone.vocabulary.can_ask, settings.raw_text.templates))
    if tuned:
        return FineTuningFeatures(extractor, templates, group, backbone, None if tuned == "all" else tuned)
    return FeatureCache(extractor, templates, group)
