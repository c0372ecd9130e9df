"""Every relative link, anchor and source path in the docs exists."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/*.md")])
PACKAGES = [ROOT / path for path in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
TOP_FOLDERS = ("shared", "services", "clients", "tests", "docs", "examples", "deploy", "benchmarks", ".ci")
# A Kubernetes subresource, and a file of the user in an example.
NOT_OURS = {"services/proxy", "docs/restore.md"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or (anchor and anchor not in anchors(target))


@each_page
def test_links_and_anchors_exist(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if is_broken(page, link)] == []


@each_page
def test_source_paths_exist(page):
    """A path starts at the repository's root. A Python file may also be named from its package."""
    paths = set(re.findall(r"(?<![\w./$-])[\w.-]+(?:/[\w.-]*\w)+(?![\w/*{])", page.read_text())) - NOT_OURS
    sources = [path for path in paths if path.split("/")[0] in TOP_FOLDERS or path.endswith(".py")]
    bases = [ROOT, page.parent, *PACKAGES, *(package.parent for package in PACKAGES)]
    assert [path for path in sources if not any((base / path).exists() for base in bases)] == []
