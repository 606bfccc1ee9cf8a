"""The manual's links lead somewhere, and its commands on the samples run and print what it says."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.tools import tool

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(```+).*?^\1$", re.MULTILINE | re.DOTALL)
#: A command, and the lines under it if it follows a prompt.
ON_A_SAMPLE = re.compile(r"^(?:\$ mirviz (\w+ samples/.*)\n((?:[^$`\n].*\n)*)|mirviz (\w+ samples/.*))", re.MULTILINE)
TAKES_MINUTES = ("reduce", "export samples/lessons ")
EXAMPLES = [
    pytest.param(prompted or plain, output, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (prompted, output, plain) in enumerate(ON_A_SAMPLE.findall(page.read_text("utf-8").replace("\\\n", "")))
    if not plain.startswith(TAKES_MINUTES)
]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / name if name else page
        assert linked.is_file()
        assert not anchor or anchor in anchors(linked)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_every_picture_is_shown():
    text = "".join(map(prose, PAGES))
    assert [path.name for path in (ROOT / "docs/pictures").iterdir() if f"pictures/{path.name})" not in text] == []


def programs_for(example):
    programs = re.findall(r"--llc\S* (\S+)", example)
    if re.search(r"llc:|\.ll\b|\.c\b", example):
        programs.append("llc-22")
    return programs + ["clang-22"] * bool(re.search(r"\.c\b", example))


@pytest.mark.parametrize(("example", "output"), EXAMPLES)
def test_examples_run_and_print_what_the_manual_shows(example, output, mirviz, tmp_path, monkeypatch):
    for program in programs_for(example):
        tool(program)
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    result = mirviz(*shlex.split(example))
    finds_something = example.startswith(("check samples/failures/", "compare samples/failures/"))
    assert result.exit_code == finds_something, f"{example}\n{result.output}"
    shown = ".*".join(re.escape(part.strip()) for part in output.split("..."))
    assert re.match(shown, result.output, re.DOTALL), f"{example}\n{result.output}"
