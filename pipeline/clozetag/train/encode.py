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


@dataclass(frozen=True)
class Encoded:
    config: ModelConfig
    backbone: Backbone
    pos_model: Path | None
    dataset: Dataset
    features: FeatureCache


def encode(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> Encoded:
    ontology = inputs.ontology
    backbone = Backbone(settings.encoder.backbone).to(group.device)
    pos_model = pos_model_folder(settings.entities.pos_model) if ontology.entities else None
    pos = PosTagger(pos_model) if pos_model else None
    lexicon = Lexicon(backbone.vocabulary, ontology.language)
    config = initial_config(settings, inputs, backbone, lexicon, pos)

    seeds = {name: seed_triggers(name, t, inputs.examples, lexicon) for name, t in ontology.events.items()}
    frames = [frame(name, seed, ontology.language) for name, some in seeds.items() for seed in some]
    preprocessor = Preprocessor(config, backbone.vocabulary, pos)
    dataset = build_dataset(inputs, seeds, frames if config.events.evidence else [], preprocessor)

    features = _feature_cache(settings, config, backbone, group)
    features(one.passage for one in dataset.passages)
    config = with_chosen_verbalizers(config, dataset, features, backbone, lexicon)
    return Encoded(config, backbone, pos_model, dataset, features)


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
