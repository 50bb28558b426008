import itertools

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.errors import UsageError
from clozetag.services.yaml_files import MAX_BYTES, parse_yaml, read_yaml

CLEAN = "events:\n  größe:\n    - grow\n    - swell\nseed: 7\n"
DATA = {"events": {"größe": ["grow", "swell"]}, "seed": "7"}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-32"),
        f"\ufeff{CLEAN}".encode("utf-32-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(": 7", ":\t7  # lucky").rstrip().encode(),
        f"{CLEAN}---\n".encode(),
    ],
)
def test_reads_a_file_however_it_was_saved(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    file = read_yaml(tmp_path / "a.yaml")
    assert file.data == DATA
    assert file.line(["events", "größe", 1]) == 4
    assert file.line(["events", "größe", "absent"]) == 2


def test_scalars_stay_as_typed():
    data = parse_yaml("a: [007, no, 1e3, 12:30, 2024-01-02, 'null', null]\non: ${x}\nb:", "f").data
    assert data == {"a": ["007", "no", "1e3", "12:30", "2024-01-02", "null", None], "on": "${x}", "b": None}


def test_a_no_break_space_within_a_value_is_text():
    content = "#\xa0why:\xa0so\na: Le\xa0Monde\xa0:\xa0un journal\nb: '\xa0'\nc: |\n  \xa0d:\xa0e"
    data = parse_yaml(content, "f").data
    assert data == {"a": "Le\xa0Monde\xa0:\xa0un journal", "b": "\xa0", "c": "\xa0d:\xa0e"}


def test_a_no_break_space_around_a_value_is_not_part_of_it():
    assert parse_yaml("a\xa0: b\xa0\nc: [d,\xa0e]\nf: \xa0", "f").data == {
        "a": "b",
        "c": ["d", "e"],
        "f": None,
    }


def test_anchors_and_merges():
    data = parse_yaml("a: &d {x: 1, y: 2}\nb:\n  y: 3\n  <<: *d\nc: *d", "f").data
    assert data["b"] == {"x": "1", "y": "3"}
    assert data["c"] == data["a"]


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a:\n\tb: 1", "line 2: .*tab"),
        ("```yaml\na: 1\n```", "line 1: ``` belongs"),
        ("a: 1\nb:\xa02\nc: 3", "line 2: .*no-break space"),
        ("a: 1\nb:\xa0 2\nc: 3".encode("utf-16"), "line 2: .*no-break space"),
        ("a:\xa0 en\nb:\n  c: 1", "line 1: .*no-break space"),
        ("a:\xa0en", "line 1: .*no-break space"),
        ("a:\n\xa0\xa0b: 1", "line 2: .*no-break space"),
        ("a:\n  -\xa0b", "line 2: .*no-break space"),
        ("a: [b,\u202f'c']", "line 1: .*no-break space"),
        ("a: 'b'\xa0\nc: d", "line 1: .*no-break space"),
        ("a: b\xa0# why", "line 1: .*no-break space"),
        ("a: b\n\xa0\nc: d", "line 2: .*no-break space"),
        ("a: \xa0[b, c]", "line 1: .*no-break space"),
        ("a:\n\u3000b: 1", "line 2: .*U\\+3000"),
        ("é: é\nb: \x07".encode("utf-16"), "line 2: control"),
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is given twice, first on line 1"),
        ("a: 1\n---\nb: 2", "line 3: a second YAML document"),
        ("a: [1, 2\nb: 3", "line 2: .*from line 1"),
        ("a: 1\nb: *.jsonl", "line 2: .*quotes"),
        ("a: !!python/name:os.getcwd ''", "line 1: YAML tags"),
        ("a: 1\nb: é and more".encode("cp1252"), "line 2: .*UTF-8"),
        ("[" * 30, "levels deep"),
        ("[" * 100_000, "levels deep|nesting depth"),
        (ALIASES, "counting aliases"),
    ],
    ids=itertools.count(),
)
def test_refusals_name_the_line_and_cause(content, message):
    with pytest.raises(UsageError, match=message):
        parse_yaml(content, "f")


def test_a_file_over_the_limit(tmp_path):
    (tmp_path / "f").write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(UsageError, match="MB"):
        read_yaml(tmp_path / "f")


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.yaml: No such file"):
        read_yaml(tmp_path / "absent.yaml")


texts = st.text(max_size=8).filter(lambda text: text != "<<")
trees = st.recursive(
    st.none() | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=12
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(trees, st.booleans())
def test_reads_back_what_pyyaml_writes(tree, flow):
    assert parse_yaml(yaml.safe_dump(tree, default_flow_style=flow), "f").data == tree
