"""The manual's links lead somewhere, and its commands on the samples run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.tools import tool

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(```+).*?^\1$", re.MULTILINE | re.DOTALL)
ON_A_SAMPLE = r"(?m)^(?:\$ )?mirviz (\w+ samples/\S+\.(?:mir|tac).*)"
EXAMPLES = [example for page in PAGES for example in re.findall(ON_A_SAMPLE, page.read_text().replace("\\\n", ""))]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / name if name else page
        assert linked.is_file()
        assert not anchor or anchor in anchors(linked)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_run(example, mirviz, tmp_path, monkeypatch):
    if "llc:" in example:
        tool("".join(re.findall(r"--llc (\S+)", example)) or "llc-22")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)
    result = mirviz(*shlex.split(example))
    is_broken = example.startswith("check samples/failures/")
    assert result.exit_code == is_broken, f"{example}\n{result.output}"
