"""The lesson format."""

import re
import subprocess
from contextlib import suppress
from html import escape
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.errors import MirvizError
from mirviz.export.markdown import markdown_html
from mirviz.lessons.folder import lesson_paths
from mirviz.lessons.reader import WindowNames, read_lesson

PANELS = WindowNames(("Events", "Interference", "What if"), ("Present",))
RECORDED = "> file samples:lessons/crowded.mirviz\n"
CODE = "```\nbb.0:\n  %a = INPUT\n  RET %a\n```\n"


def read(folder, text):
    (folder / "x.lesson").write_text(text)
    return read_lesson(folder / "x.lesson", PANELS)


def test_settings_carry_over_but_a_selection_and_a_decision_do_not(tmp_path):
    first, second = read(
        tmp_path,
        f"# T\n{CODE}> passes color\n> registers 2\n> step color\n> decision select %a\n> select %a\nOne\n<b>two</b>.\n"
        "---\n> overlays pressure, copies\nThree.\n---\n",
    ).pages
    assert (first.caption, first.viewpoint.decision, first.viewpoint.selection.value) == ("One <b>two</b>.", 2, "%a")
    view = second.viewpoint
    assert (second.request, view.index, view.decision, bool(view.selection)) == (first.request, 1, None, False)
    assert view.overlays == {"pressure", "copies"}
    assert second.request.options.settings.registers == 2


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("No title\n", 1, "begins with a title"),
        ("# T\nHello\n", 2, "no code yet"),
        (f"# T\n{CODE}", 2, "needs a caption"),
        (f"# T\n{CODE}" + "long " * 200, 2, "at most 700"),
        (f"# T\n{CODE}Hi\n" + "---\nHi\n" * 100, 206, "at most 100 pages"),
        ("# T\n```\nbb.0:\n", 2, "never closed"),
        ("# T\n```\nbb.0:\n  %a = ADD (\n```\nHi", 4, "bracket"),
        (f"# T\n{CODE}> llc /bin/sh\nHi", 7, "sets nothing"),
        (f"# T\n{CODE}> passes llc:machine-cse\nHi", 7, "passes takes"),
        (f"# T\n{CODE}> registers 0\nHi", 7, "from 1 to 64"),
        (f"# T\n{CODE}> step greedy\nHi", 7, "no step"),
        (f"# T\n{CODE}> step color\n> decision 99\nHi", 8, "no decision '99'"),
        (f"# T\n{CODE}> run seven\nHi", 7, "seven"),
        (f"# T\n{RECORDED}> run 1\nHi", 3, "only an exercise"),
        (f"# T\n{CODE}> ask frontier bb.9\nHi", 7, "no block bb.9"),
        (f"# T\n{CODE}> ask phis z\nHi", 7, "no value z"),
        (f"# T\n{CODE}```python\nx = 1\n", 7, "never closed"),
        (f"# T\n{CODE}> select %z\nHi", 7, "%z"),
        (f"# T\n{CODE}> panels Nowhere\nHi", 7, "panels takes"),
        ("# T\n> file missing.mir\nHi", 2, "missing.mir cannot be read"),
        ("# T\n> file program.c\nHi", 2, "name a .mir"),
        ("# T\n> file ../other.mir\nHi", 2, "lesson's folder"),
        ("# T\n> file bitcode.mir\nHi", 2, "only MIR"),
        (f"# T\n{CODE}> layout Nowhere\nHi", 7, "layout takes"),
        (f"# T\n{CODE}> ask riddle\nHi", 7, "ask takes"),
        (f"# T\n{CODE}> ask live-in\nHi", 7, "name a block"),
        (f"# T\n{CODE}> ask live-in bb.7\nHi", 7, "no such block"),
        (f"# T\n{CODE}> step color\n> ask live-in bb.0\nHi", 8, "no virtual registers"),
        ("# T\n```\nbb.0:\n  BZ %a, %bb.1\n  JMP %bb.0\nbb.1:\n  RET\n```\n> ask live-in bb.0:1", 9, "two branches"),
        ("# T\n> function unnamed\n```\nbb.0:\n  %a = ADD (\n```\nHi", 5, "bracket"),
        (f"# T\n{CODE}> ask spill\nHi", 7, "fewer registers"),
        (f"# T\n{CODE}> passes dce\n> ask colouring\nHi", 8, "add color"),
        (f"# T\n{CODE}> ask colouring\n> ask spill\nHi", 8, "one question"),
        (f"# T\n{CODE}> marks 2\nHi", 7, "are for a question"),
        (f"# T\n{CODE}> solution maybe\nHi", 7, "hidden or shown"),
        (f"# T\n{RECORDED}> registers 3\nHi", 3, "as it was made"),
        (f"# T\n{RECORDED}> function other\nHi", 3, "other"),
    ],
)
def test_a_mistake_is_located(tmp_path, text, line, words):
    (tmp_path / "bitcode.mir").write_bytes(b"BC\xc0\xde")
    with pytest.raises(MirvizError, match=re.escape(words)) as caught:
        read(tmp_path, text)
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "x.lesson"), line)


_SETTINGS = st.tuples(
    st.sampled_from(["file", "function", "passes", "registers", "preserved", "step", "decision", "select", "ask"]),
    st.sampled_from(
        ["", "color", "none", "1", "%a", "bb.0:9", "start round 99", "last", "\0.mir", "live-out bb.0:1", "colouring"]
    )
    | st.text(max_size=6),
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(_SETTINGS, max_size=3))
def test_any_settings_give_a_page_or_an_error_of_our_own(tmp_path_factory, said):
    with suppress(MirvizError):
        assert read(tmp_path_factory.getbasetemp(), f"# T\n{CODE}Hi\n" + "".join(f"> {a} {b}\n" for a, b in said)).pages


def html_of(folder, caption):
    return markdown_html(read(folder, f"# T\n{CODE}{caption}\n").pages[0].caption).strip()


@pytest.mark.parametrize(
    "caption",
    [
        "%a * %b * %c, a*b*c, %a*%b*%c, (a+b)*(c+d)*e, 2**n and 3**m, *p + *q",
        "%x_1 and %y_1, _tmp_, __init__, hand_made_name",
        "a < b > c, <b>bold</b>, <img src='http://x/y.png'>, <a@b.c>, &lt; and &amp;",
        r"out \ def, out\{x}, M[p](4), [x](file:///etc/passwd), [x](javascript:f)",
        "It is %a\n- %b, then %c\n* %d, which gives\n3. That is all\n===",
        "[a]: b",
    ],
)
def test_code_in_a_caption_stays_as_it_was_written(tmp_path, caption):
    assert html_of(tmp_path, caption) == f"<p>{escape(' '.join(caption.split()), quote=False)}</p>"


def test_a_caption_takes_markdown_but_no_image(tmp_path):
    html = html_of(tmp_path, "**a** *b* `c*d*` [e](https://e.example):\n- f\n  g\n- h\n\n![i](https://e.example/i.png)")
    assert html.startswith('<p><strong>a</strong> <em>b</em> <code>c*d*</code> <a href="https://e.example">e</a>:</p>')
    assert "<li>f g</li>\n<li>h</li>" in html
    assert "<img" not in html


def test_a_recorded_run_has_greedys_decisions_and_runs_no_program(tmp_path, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    kinds = ["evict", "split", "spill"]
    text = "---\n".join(f"> decision {kind}\nHi.\n" for kind in kinds)
    pages = read(tmp_path, f"# T\n{CODE}> registers 2\nFirst.\n---\n{RECORDED}> step greedy\n{text}").pages[1:]
    assert [page.viewpoint.step.decisions[page.viewpoint.decision].kind for page in pages] == kinds
    (page,) = read(tmp_path, "# T\n> file samples:logs/fibonacci.x86.log\n> step greedy\nA log.\n").pages
    assert page.viewpoint.step.origin


def test_decisions_and_values_are_named_as_the_code_shows_them(tmp_path):
    code = "```\nf(n):\n  if n > 0 goto end\n  n = 1\nend:\n  return n\n```\n> passes dominators,ssa\n"
    text = "> step dominators\n> decision frontier bb.1\nOne.\n---\n> step ssa\n> decision place-phi n\nTwo.\n"
    *decided, last = (
        page.viewpoint for page in read(tmp_path, f"# T\n{code}{text}---\n> step input\n> select n\nHi.").pages
    )
    assert [each.step.decisions[each.decision].kind for each in decided] == ["frontier", "place-phi"]
    assert last.selection.value == "%n"


def test_the_lesson_of_the_manuals_walk_through_is_homework(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/teaching.md").read_text("utf-8")
    lesson = read(tmp_path, "".join(re.findall(r"(?ms)^````\n(.*?)^````$", manual)))
    assert [page.marks for page in lesson.marked_questions.values()] == [1, 2, 4]


def test_a_course_is_in_the_order_of_its_numbers(tmp_path):
    names = ["2-b.lesson", "9-c.lesson", "10-a.lesson"]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in lesson_paths(tmp_path)] == names


def test_a_page_can_stand_at_a_decision_before_allocation(tmp_path):
    wanted = {"liveness": "update round 2", "dominators": "frontier bb.3", "ssa": "place-phi top"}
    pages = "".join(f"> step {step}\n> decision {decision}\nLook.\n---\n" for step, decision in wanted.items())
    lesson = read(tmp_path, f"# T\n> file samples:ssa/collatz.tac\n> passes liveness,dominators,ssa\n{pages}")
    assert [page.viewpoint.step.decisions[page.viewpoint.decision].values for page in lesson.pages] == [
        ("bb.6",),
        ("bb.3", "bb.6"),
        ("%top", "bb.6"),
    ]
