import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.errors import UsageError
from clozetag.settings.yaml_files import MAX_BYTES, parse_yaml, read_yaml

CLEAN = "events:\n  größe:\n    - grow\n    - swell\nseed: 7\n"
DATA = {"events": {"größe": ["grow", "swell"]}, "seed": "7"}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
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
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is given twice, first on line 1"),
        ("a: 1\n---\nb: 2", "line 3: a second YAML document"),
        ("a: [1, 2\nb: 3", "line 2: .*from line 1"),
        ("a: 1\nb: *.jsonl", "line 2: .*quotes"),
        ("a: !!python/name:os.getcwd ''", "line 1: YAML tags"),
        ("a: 1\nb: é and more".encode("cp1252"), "line 2: .*UTF-8"),
        ("[" * 30, "levels deep"),
        ("[" * 100_000, "levels deep|nesting depth"),
        (ALIASES, "counting aliases"),
        ("#" * (MAX_BYTES + 1), "MB"),
    ],
    ids=range(13),
)
def test_refusals_name_the_line_and_cause(content, message):
    with pytest.raises(UsageError, match=message):
        parse_yaml(content, "f")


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
