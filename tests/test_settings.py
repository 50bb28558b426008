from typing import Literal

import pytest
from pydantic import Field

from clozetag.errors import UsageError
from clozetag.settings import Settings, load_settings


class Limits(Settings):
    size: int = Field(10, gt=0)
    share: float = 0.5


class Example(Settings):
    output: str = "out"
    model: str | None = "starter"
    input: tuple[str, ...] = ()
    roots: dict[str, str] = Field(default_factory=dict)
    store_text: bool = True
    runtime: Literal["auto", "int8"] = "auto"
    limits: Limits = Limits()


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "c.yaml").write_text(text)
        return tmp_path / "c.yaml"

    return write


def test_file_then_overrides_then_flags(config):
    file = config("output: a\nmodel: a\nruntime: int8\nlimits:\n  size: 3\n  share: 0.1\nroots: {x: /x}")
    loaded = load_settings(
        Example, file, ["output=b", "model=b", "limits.size=4", "roots.Y=/y"], {"output": "c", "model": None}
    )
    limits, roots = Limits(size=4, share=0.1), {"x": "/x", "Y": "/y"}
    assert loaded == Example(output="c", model="b", runtime="int8", limits=limits, roots=roots)


def test_config_override_replaces_the_default_file(config):
    assert load_settings(Example, "absent.yaml", [f"config={config('output: a')}"]).output == "a"


@pytest.mark.parametrize("text", ["007", "no", "1e3", "${x}", "12:30", "https://h/a?b=1&c=2", "a,b", "é=ü"])
def test_text_stays_text(config, text):
    assert load_settings(Example, config(f"output: {text}\ninput: {text}")) == Example(
        output=text, input=[text]
    )
    assert load_settings(Example, None, [f"output={text}", f"input={text}"]) == Example(
        output=text, input=[text]
    )


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("store_text=no", {"store_text": False}),
        ("Store-Text=FALSE", {"store_text": False}),
        ("model=", {"model": None}),
        ("model=null", {"model": None}),
        ("output=null", {"output": "null"}),
        ("output=[a]", {"output": "[a]"}),
        ("input=[a, 007]", {"input": ["a", "007"]}),
        ("input=[ab]*.jsonl", {"input": ["[ab]*.jsonl"]}),
        ("input=[ab]*.[ch]", {"input": ["[ab]*.[ch]"]}),
        ("input=[TOKEN] is a [MASK]", {"input": ["[TOKEN] is a [MASK]"]}),
        ("input=['[TOKEN] [MASK]', T2]", {"input": ["[TOKEN] [MASK]", "T2"]}),
        ("input=", {"input": []}),
        ("roots={news: /n}", {"roots": {"news": "/n"}}),
    ],
)
def test_overrides_follow_the_settings_type(override, expected):
    assert load_settings(Example, None, [override]) == Example(**expected)


@pytest.mark.parametrize("text", ["", "# nothing\n", "limits:\n  # size: 3\ninput:\nroots:\n"])
def test_empty_files_and_headings_give_the_defaults(config, text):
    assert load_settings(Example, config(text)) == Example()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: a\nouptut: b", r"c\.yaml, line 2: .*'ouptut'. Did you mean output\?"),
        ("limits:\n  sise: 1", r"line 2: .*Did you mean limits\.size\?"),
        ("share: 1", r"Did you mean limits\.share\?"),
        ("qqq: 1", "There are: output, model"),
        ("limits:\n  share: 0.1\n  size: 0", r"line 3: limits\.size: should be greater than 0"),
        ("\nlimits.share: 0,5", r"line 2: limits\.share: should be a valid number"),
        ("runtime: fast", "line 1: runtime: should be 'auto' or 'int8'"),
        ("output:", "line 1: output: it has no value"),
        ("output: a\nOutput: b", "line 2: output is also set in .*line 1"),
        ("output=a", "expected `key: value`"),
    ],
)
def test_mistakes_in_a_file(config, text, message):
    with pytest.raises(UsageError, match=message):
        load_settings(Example, config(text))


def test_a_settings_own_short_forms_are_kept():
    from clozetag.annotate.settings import AnnotateSettings

    given = ["input=a,b", "output=o", "text_field=title,body", "fail_on=0.2"]
    loaded = load_settings(AnnotateSettings, None, given)
    assert (loaded.input, loaded.text_field, loaded.fail_on.rejected) == (("a,b",), ("title", "body"), 0.2)
    with pytest.raises(UsageError, match="fail_on is also given as one value"):
        load_settings(AnnotateSettings, None, [*given, "fail_on.unreadable=no"])


def test_mistakes_on_the_command_line():
    class Needy(Settings):
        output: str

    with pytest.raises(UsageError, match="No output was given"):
        load_settings(Needy)
    with pytest.raises(UsageError, match="Write key=value"):
        load_settings(Needy, None, ["output"])
    with pytest.raises(UsageError, match=r"command line: limits\.size") as caught:
        load_settings(Example, None, ["limits.size=s3://key:hunter2@bucket"])
    assert "hunter2" not in str(caught.value)
