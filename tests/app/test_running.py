"""The Run panel, through keys and clicks. The expected values are those of Euclid's algorithm on 84 and 36."""

import pytest
from click.testing import CliRunner

from mirviz.app.features.exporting.dialog import ExportDialog
from mirviz.cli import main
from mirviz.draw.shapes import Text
from mirviz.passes import Settings
from mirviz.processes import split_command
from mirviz.project.workspace.writing import pack_workspace
from tests.execute.test_exercises import GCD
from tests.support import tools

SOURCE = "int gcd(unsigned a, unsigned b) { while (b) { unsigned r = a % b; a = b; b = r; } return a; }"


def texts(picture):
    return [
        "".join(span.text for span in each.spans).strip() for each in picture.all_shapes() if isinstance(each, Text)
    ]


def run(app, args):
    app.press("Shift+X").type(args).press("Return")
    return app.window.panel("Run")


def graph(app):
    app.window.cfg.canvas.setFocus()
    return texts(app.window.cfg.canvas.picture)


def test_a_run_lights_its_path_and_steps_both_ways(app):
    panel = run(app.open_text(GCD, settings=Settings(registers=2)), "84,36")
    assert panel.status.text() == "Returned 60."
    assert {"2×", "1×"} <= set(graph(app))
    assert any(line.startswith("ran 3×") for line in graph(app))
    boxes = app.window.cfg.canvas.picture.boxes
    app.press(*["Ctrl+Down"] * 8)
    assert any(line.endswith("= 36 from bb.2") for line in graph(app))
    app.press("Ctrl+Up")
    assert any(line.endswith("= 84 from bb.0") for line in graph(app))
    assert app.window.cfg.canvas.picture.boxes == boxes
    app.click_row(panel.instructions, 5)
    assert app.viewpoint.site.instruction.opcode == "REM"

    app.session.go_to(len(app.session.steps) - 1)
    app.settle()
    trace = app.viewpoint.trace
    assert app.viewpoint.function[trace.instructions[app.viewpoint.state.run_position].at].opcode == "REM"
    registers = app.window.show_panel("Registers")
    app.settle()
    assert {"12", "84", "36"} <= {
        text.split()[0].rpartition("=")[2] for text in texts(registers.canvas.picture) if text
    }

    app.click_point(panel.buttons["Clear"])
    assert "2×" not in graph(app)


def test_bad_arguments_keep_the_run_and_say_why(app):
    run(app.open_text(GCD), "84,36")
    panel = run(app, "84,x")
    assert "'x' is not an integer" in panel.status.text()
    assert (panel.args.text(), app.viewpoint.trace.result) == ("84,x", 60)
    app.click_point(panel.buttons["Generate"])
    assert panel.args.text() == app.viewpoint.trace.args != "84, 36"


def test_a_run_can_be_cancelled(app):
    panel = app.open_text("bb.0:\n  JMP %bb.0\n").window.show_panel("Run")
    panel.buttons["Run"].click()
    app.session.jobs.interrupt()
    app.settle()
    assert (panel.status.text(), app.viewpoint.trace) == ("The run was cancelled.", None)


def test_a_saved_run_shows_with_no_llvm(app, tmp_path, monkeypatch):
    tools.tool("clang-22")
    app.open_text(SOURCE, "gcd.c", target="aarch64")
    run(app, "84,36")
    app.press("Ctrl+Down", "Ctrl+Down")
    shown = graph(app)
    (saved := tmp_path / "gcd.mirviz").write_bytes(pack_workspace(app.session.investigation())[0])
    monkeypatch.setenv("PATH", "")
    app.session.jobs.end("run")
    app.open(saved)
    assert (app.viewpoint.trace.result, graph(app)) == (12, shown)
    done = CliRunner().invoke(main, ["export", str(saved), "--args", "84,36", "-o", "-"])
    assert "Returned 12." in done.output
    app.session.go_to(len(app.session.steps) - 1)
    assert "the workspace has no run of this step" in app.settle().window.panel("Run").status.text()


@pytest.mark.parametrize("pages", ["step", "instruction"])
def test_the_dialog_s_command_makes_slides_of_the_run(app, tmp_path, monkeypatch, pages):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "gcd.mir").write_text(GCD)
    run(app.open(file, settings=Settings(registers=2)), "84,36")
    app.press("Ctrl+E")
    dialog = app.window.findChild(ExportDialog)
    dialog.form.format.setCurrentText("Web page")
    dialog.form.pages.setCurrentIndex(dialog.form.pages.findData(pages))
    app.wait_until(lambda: dialog.is_idle)
    count, words = dialog.page.maximum(), split_command(dialog.command.toPlainText())
    dialog.reject()
    assert count == len(app.viewpoint.trace.instructions) or pages == "step"
    assert CliRunner().invoke(main, words[1:]).exit_code == 0
    assert (tmp_path / words[-1]).read_text().count("Returned 60.") >= count > 1


def test_running_from_inside_an_allocator_runs_its_finished_step(app):
    app.open_text(GCD, settings=Settings(registers=2)).press(".")
    assert app.viewpoint.decision is not None
    assert run(app, "84,36").status.text() == "Returned 60."
