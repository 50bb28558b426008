import pytest

from clozetag.document import Document
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.folder import read_config
from clozetag.model.starter import DATA
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.network import SIZES
from clozetag.train.distill.augment import Augmenter
from clozetag.train.distill.dataset import build_dataset
from clozetag.train.distill.teacher import load_teacher

PLAIN = (DATA / "corpus.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def backbone(tiny_backbone):
    return Backbone(tiny_backbone)


def test_a_rare_type_is_searched_for_within_the_budget(tiny_model, backbone):
    rare = "Officers were arresting the gardener at dusk."
    ontology = read_config(tiny_model).with_thresholds(lambda threshold: threshold).ontology
    config = StudentConfig(ontology=ontology, size=SIZES["small"])
    teacher = load_teacher(tiny_model, runtime="auto", device="cpu")
    lessons = build_dataset(teacher, backbone, config, [*PLAIN, rare], [], words=2000, seed=0)
    taught = [one.text for one in (*lessons.corpus, *lessons.variations)]
    held_back = [one.text for one in lessons.held_back]
    assert rare in taught and held_back and not set(held_back) & set(taught)
    assert 1800 < len(" ".join(taught + held_back).split()) < 2050


def test_variations_hold_the_keywords_and_keep_the_frame(backbone):
    text = "The council met in Lyon, and then went home (twice)."
    variations = Augmenter(backbone, [Document(text, [(0, len(text))], [], [])] * 5, seed=0)
    placed, refilled = variations.with_other_words(["laid off", "Zanzibar"]), list(variations.refilled())
    assert any(" laid off" in one for one in placed) and any("Zanzibar" in one for one in placed)
    assert refilled and text not in refilled
    assert {"".join(c for c in one if not c.isalpha()) for one in refilled} == {"    ,     ()."}


def test_a_sentence_longer_than_the_backbone_reads_is_not_varied(backbone):
    text = "Oslo " + "กรุงเทพมหานคร " * 20
    variations = Augmenter(backbone, [Document(text, [(0, len(text))], [], [])] * 5, seed=0)
    assert variations.with_other_words(["Lyon"]) == list(variations.refilled()) == []
