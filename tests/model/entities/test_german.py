import pytest

from clozetag.labels.ontology import EntityType
from clozetag.model.entities.candidates import find_candidates
from clozetag.text import pos_network
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import copy_pos_model, pos_model_folder
from clozetag.text.word_forms import stem
from clozetag.train.entities.classes import assign_classes, own_words, usual_kinds


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = tmp_path_factory.mktemp("pos")
    copy_pos_model(pos_model_folder("de_core_news_sm"), copy)
    return copy


@pytest.fixture(scope="module")
def tagger(folder):
    return PosTagger(folder)


@pytest.mark.parametrize(
    ("kind", "sentence", "expected"),
    [
        (
            "proper_nouns",
            "Der Vorstand der Firma traf Dr. Katrin Vollmer in Kassel.",
            "Katrin Vollmer|Kassel",
        ),
        (
            "proper_nouns",
            "Die Europäische Union fördert die Universität Hamburg.",
            "Europäische Union|Universität Hamburg",
        ),
        ("proper_nouns", "Der SPD-Chef besuchte die Siemens AG.", "Siemens AG"),
        ("proper_nouns", "Das Bundesamt für Statistik antwortete der SPD.", "Bundesamt für Statistik|SPD"),
        ("dates", "Am Montag, 3. Mai 2021, kamen 1500 Menschen, mehr als 2019.", "Montag, 3. Mai 2021|2019"),
        ("dates", "August Lind kam vor zwei Jahren und ging im August.", "vor zwei Jahren|August"),
        ("dates", "Seit dem 03.05.2021 und bis nächste Woche gilt das.", "03.05.2021|nächste Woche"),
        ("numerals", "Sie zahlte am 3. Mai 4,5 Mio. Euro, also 12 Prozent.", "4,5 Mio. Euro|12 Prozent"),
        ("ordinals", "Zum 25. Jubiläum am 3. Mai kam der dritte Band.", "25.|dritte"),
        ("noun_phrases", "Sie nimmt seit Montag Tabletten gegen Bluthochdruck.", "Tabletten|Bluthochdruck"),
    ],
)
def test_candidates(tagger, kind, sentence, expected):
    found = find_candidates(sentence, *tagger.words([sentence]), [kind], language="de")
    assert [sentence[start:end] for start, end, *_ in found] == expected.split("|")


def test_the_fast_network_tags_as_spacy_does(tagger, folder, monkeypatch):
    sentences = ["Die Lufthansa fliegt ab dem 3. Mai wieder täglich nach Lissabon.", "", "Wer hat Fragen?"]
    monkeypatch.setattr(pos_network, "is_supported", lambda *_: False)
    assert PosTagger(folder).words(sentences) == tagger.words(sentences)


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("locations", "Ort"),
        ("ORG", "Organisation"),
        ("Orte", "Ort"),
        ("Firmenname", "Firma"),
        ("politische_partei", "Partei"),
        ("behoerde", "Behörde"),
        ("Handballvereine", "Verein"),
        ("medikament", "Medikament"),
    ],
)
def test_a_types_name_may_be_english_or_german(name, word):
    assert own_words({name: EntityType()}, {"Behörde", "Medikament"}.__contains__, "de") == {name: (word,)}


def test_a_type_takes_its_classes_over():
    words, none = assign_classes({"place": ("Ort",)}, lambda _: True, "de")
    assert "Stadt" in words["place"] and "Politiker" in none
    assert usual_kinds("Datum", "de") == ("dates",) and usual_kinds("Datum", "en") != ("dates",)


@pytest.mark.parametrize("forms", ["Kauf kaufen kaufte gekauft", "Streik Streiks streikten gestreikt"])
def test_stems(forms):
    assert {stem(word, "de") for word in forms.split()} == {forms.split()[0].lower()}
