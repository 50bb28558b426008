"""Every relative link in the Markdown files, and every page that another file names, must exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("benchmarks", "conf", "docs", "infra", "jobs", "pipeline", "samples", "tests")
SOURCE_SUFFIXES = {".py", ".yaml", ".toml", ".html", ".js", ""}
FENCED = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)
INLINE_CODE = re.compile(r"`[^`]*`")
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
NAMED_PAGE = re.compile(r"\b(?:docs|benchmarks)/[\w/-]+\.md(?:#[\w-]+)?")


def files(suffixes: set[str]) -> list[Path]:
    paths = [*ROOT.iterdir(), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
    return [path for path in paths if path.suffix in suffixes and path.is_file()]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and hyphens for spaces."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link: str, page: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_relative_links_and_anchors_resolve():
    links = [
        (link, page)
        for page in files({".md"})
        for link in RELATIVE_LINK.findall(INLINE_CODE.sub("", prose(page)))
    ]
    assert links
    assert [(link, page) for link, page in links if not resolves(link, page)] == []


def test_pages_named_in_the_source_exist():
    names = [
        (name, file)
        for file in files(SOURCE_SUFFIXES)
        for name in NAMED_PAGE.findall(file.read_text(errors="replace"))
    ]
    assert names
    assert [(name, file) for name, file in names if not resolves(name, ROOT / "README.md")] == []


def test_the_readme_links_to_every_page():
    linked = set(RELATIVE_LINK.findall(prose(ROOT / "README.md")))
    assert {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")} <= linked
