import doctest
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mirviz
from tests.support.tools import posix_only, tool
from tests.support.workspaces import LOOP, reopened

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def drop_copies(function):
    edit = mirviz.Edit(function)
    for site in function.sites():
        line = edit[site]
        if line.is_copy and all(side.is_virtual for side in line.operands):
            edit.remove(site, because="its source will do")
            edit.rename(line.operands[0].name, line.operands[1].name)
    return edit.finish()


def test_every_example_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = MANUAL.read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, str(MANUAL), 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried) == (0, text.count("\n>>> "))
    assert (tmp_path / "fold.pdf").read_bytes().startswith(b"%PDF")


def test_the_manual_names_all_that_is_public():
    timeline, text = mirviz.load_text(LOOP), MANUAL.read_text()
    for thing in (mirviz, timeline, timeline[0], timeline.picture()):
        assert [name for name in dir(thing) if name[0] != "_" and name not in text] == []


def test_importing_the_package_imports_nothing_else_and_an_svg_needs_no_qt():
    script = (
        "import sys, mirviz\n"
        "assert [name for name in sys.modules if name.startswith('mirviz')] == ['mirviz']\n"
        "mirviz.load(mirviz.sample('exercise.mir'))['last']._repr_svg_()\n"
        "assert 'PySide6' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_notebook_gets_pictures_and_a_page():
    timeline = mirviz.load_text(LOOP.replace("%mean", "%m") + '  NAME &"a<b"\n', passes="phi-elim")
    words = "".join(ElementTree.fromstring(timeline["last"]._repr_svg_()).itertext())
    assert "a<b" in words and "phi-elim" in words
    assert timeline.picture("phi-web")._repr_html_() is None
    frame = ElementTree.fromstring(timeline._repr_html_())
    assert frame.tag == "iframe" and "phi-elim" in frame.get("srcdoc")
    assert "<iframe" in mirviz.load_text(LOOP, passes=[])._repr_html_()


def test_a_large_timeline_is_a_table():
    code = "bb.0:\n" + "".join(f"  %{number} = CONST 1\n" for number in range(3001))
    assert "<td>input</td>" in mirviz.load_text(code, passes=[])._repr_html_()


def test_a_pass_of_ones_own_goes_between_real_and_built_in_ones():
    tool("llc-22")
    sample = mirviz.sample("select-fold.aarch64.mir")
    timeline = mirviz.load(sample, passes=["llc:opt-phis", drop_copies, "llc:machine-cse", "csel-fold"])
    assert [step.name for step in timeline] == ["input", "opt-phis", "drop-copies", "machine-cse", "csel-fold"]
    assert "%3:gpr32 = COPY %2" not in timeline["drop-copies"].text
    assert timeline.problems == []


def test_a_pass_that_breaks_the_code_is_blamed():
    def dce(function):
        edit = mirviz.Edit(function)
        edit.remove(next(site for site in function.sites() if site.instruction.opcode == "MUL"), because="unlucky")
        return edit.finish()

    (problem,) = mirviz.load_text(LOOP, passes=["dce", dce]).problems
    assert (problem.step, problem.at) == ("my-dce", "bb.1:2") and "%sq" in problem.message


def test_a_pass_may_refuse_and_its_mistakes_are_named():
    def picky(function):
        raise mirviz.Refusal("no loops, please", next(function.sites()))

    def sloppy(function):
        edit = mirviz.Edit(function)
        edit.replace(next(function.sites()), mirviz.parse_instruction("%n = ADD %1 %2"), because="why not")
        return edit.finish()

    assert "no loops, please" in mirviz.load_text(LOOP, passes=[picky, "dce"])["last"].stopped
    with pytest.raises(mirviz.MirvizError, match=r"sloppy wrote .* expected a comma"):
        mirviz.load_text(LOOP, passes=[sloppy])
    with pytest.raises(mirviz.MirvizError, match=r"lambda must end with 'return edit\.finish"):
        mirviz.load_text(LOOP, passes=[lambda function: None])


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda t: t["colour"], "no step 'colour'"),
        (lambda t: t[0]["bb.1:9"], "has 6 instruction"),
        (lambda t: t[0].uses("bb.1"), "not an instruction"),
        (lambda t: t[0].live_in("%k"), "no block or instruction"),
        (lambda t: t[0].reaching_defs("bb.1:2", "%kk"), "has no %kk"),
        (lambda t: t.picture(colour="red"), "no option 'colour'"),
        (lambda t: t.picture(note={"bb.7": "where?"}), "no bb.7"),
        (lambda t: mirviz.load_text(LOOP, registers=0), "at least 1"),
        (lambda t: mirviz.sample("nothing.mir"), "exercise.mir"),
    ],
)
def test_a_slip_gets_a_message(ask, said):
    with pytest.raises(mirviz.MirvizError, match=said):
        ask(mirviz.load_text(LOOP))


def test_counts_are_those_of_the_command_and_unknown_is_not_zero(request):
    timeline = mirviz.load_text(LOOP, registers=2)
    (record,) = request.getfixturevalue("mirviz")("stats", "-", "--registers", 2, "--json", stdin=LOOP).records
    counts = timeline["color"].counts
    assert (counts["copy"], counts["spill"], counts["reload"]) == (
        record["copies"],
        record["spills"],
        record["reloads"],
    )
    assert counts["spill"] > 0 and timeline["input"].counts["copy"] is None


@posix_only
def test_show_hands_the_steps_to_a_window_and_says_if_there_is_none(monkeypatch):
    timeline = mirviz.load(mirviz.sample("select-fold.x86.mir"), passes=[drop_copies])
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    given, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *args, **more: given.append(more["input"]) or run(*args, **more))
    with pytest.raises(mirviz.MirvizError, match="there is no display"):
        timeline.show()
    assert reopened(given[0]).steps[-1].name == "drop-copies"


def test_saving_spares_the_input_and_warns_if_that_is_gone(tmp_path):
    file = tmp_path / "loop.mir"
    file.write_text(LOOP)
    timeline = mirviz.load(file)
    with pytest.raises(mirviz.MirvizError, match="is the input"):
        timeline.save(file)
    file.unlink()
    with pytest.warns(UserWarning, match="no longer there"):
        timeline.save(tmp_path / "work.mirviz")
    assert mirviz.load(tmp_path / "work.mirviz")["last"].text == timeline["last"].text


def test_llvms_verifier_checks_a_compiled_function():
    tool("clang-22")
    timeline = mirviz.load_text("int f(int x) { return x + 1; }", name="a.c")
    assert timeline.ok and "LLVM's verifier" in timeline.checked
