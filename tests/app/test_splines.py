"""Graphviz's own layout, chosen in the View menu."""

from mirviz.draw.shapes import Path, flattened
from tests.app.test_exporting import COUNT, open_dialog, save
from tests.app.test_saving import save_as


def diamonds(count):
    """A chain of diamonds, whose PHIs form one web."""
    text = "bb.0:\n  successors: %bb.1\n  %v1 = INPUT\n"
    for n in range(1, 3 * count, 3):
        text += (
            f"bb.{n}:\n  successors: %bb.{n + 1}, %bb.{n + 2}\n  BNZ %v{n}, %bb.{n + 2}\n"
            f"bb.{n + 1}:\n  successors: %bb.{n + 2}\n  %w{n} = INPUT\n"
            f"bb.{n + 2}:\n  successors: %bb.{n + 3}\n  %v{n + 3} = PHI %v{n}, %bb.{n}, %w{n}, %bb.{n + 1}\n"
        )
    return f"{text}bb.{3 * count + 1}:\n  RET %v{3 * count + 1}\n"


def choose_splines(app):
    return app.press("Shift+S")


def has_splines(picture):
    return any(len(part) == 6 for shape in picture.all_shapes() if isinstance(shape, Path) for part in shape.segments)


def test_a_worker_lays_out_the_cfg_and_the_phi_web_and_clicks_still_work(app, monkeypatch):
    monkeypatch.delattr("pygraphviz.AGraph.layout")
    app.open_text(diamonds(30), passes=("dce",))
    webs, cfg = app.window.show_panel("PHI web"), app.window.cfg
    app.settle()
    assert webs.canvas.picture.targets
    assert not has_splines(cfg.code_picture) and not has_splines(webs.canvas.picture)
    choose_splines(app)
    assert has_splines(cfg.code_picture) and has_splines(webs.canvas.picture)

    assert app.click("bb.1:0", 0).viewpoint.selection.value == "%v1"
    blocks = app.viewpoint.function.by_number
    edge = (blocks[1].id, blocks[3].id)
    line = flattened(cfg.code_picture.route(cfg.code_picture.graph.edges.index(edge)).points)
    app.click_point(cfg.canvas, cfg.canvas.to_widget(*line[len(line) // 2]))
    assert (app.viewpoint.selection.block, app.viewpoint.selection.edge_to) == edge
    assert not has_splines(choose_splines(app).window.cfg.code_picture)


def test_a_graph_too_large_for_dot_stays_orthogonal_and_says_so(app, mirviz, tmp_path):
    file = tmp_path / "long.mir"
    file.write_text(diamonds(340))
    choose_splines(app.open(file, passes=("dce",)))
    assert not has_splines(app.window.cfg.code_picture)
    assert "too large" in app.window.status.currentMessage()
    result = mirviz("export", file, "--layout", "dot", "-o", tmp_path / "long.svg")
    assert result.exit_code == 0 and "too large for Graphviz" in result.stderr


def test_the_choice_reaches_the_export_dialog_its_command_and_the_workspace(app, mirviz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "count.mir").write_text(COUNT)
    choose_splines(app.open(tmp_path / "count.mir"))
    words = save(app, open_dialog(app), tmp_path / "saved.svg")
    assert "--layout dot" in " ".join(words)
    assert mirviz(*words[1:]).exit_code == 0
    assert (tmp_path / words[-1]).read_bytes() == (tmp_path / "saved.svg").read_bytes()

    save_as(app.press("Ctrl+S"), tmp_path / "work")
    choose_splines(app).open(tmp_path / "work.mirviz")
    assert has_splines(app.window.cfg.code_picture)
