"""For a very large function the window works beside the keys, and covers what is out of date."""

import threading

import pytest
from PySide6.QtTest import QTest

from mirviz.app.background import background_thread
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.files import SAMPLES

CHAIN = SAMPLES / "chain-reaction.aarch64.mir"


@pytest.fixture
def large(app, monkeypatch):
    """Every function counts as very large."""
    monkeypatch.setattr(background_thread, "_VERY_LARGE", 0)
    return app.open(CHAIN).press("Alt+1")


def test_a_picture_that_was_made_ahead_or_kept_is_of_the_viewpoint(large):
    for key in ["Right", "Right", "Left", "X", "Right", "Down", "Down", "Right", "Left", "C", "Left", "End", "Home"]:
        large.press(key)
        QTest.qWait(60)
        code_picture = large.window.cfg.code_picture
        assert list(code_picture.all_shapes()) == list(
            GraphPicture(large.viewpoint, code_picture.ordering).all_shapes()
        ), key
        assert set(large.window.panel("Events").table.rows.items) == set(large.viewpoint.step.events)


def test_search_counts_and_visits(large):
    phis = [site.id for site in large.viewpoint.function.sites() if site.instruction.is_phi]
    large.press("Ctrl+F").type("phi")
    box = large.window.focusWidget()
    large.wait_until(lambda: box.count.text() == f"{len(phis)} found")
    for number, identity in enumerate(phis[:2], 1):
        large.press("Return").wait_until(lambda number=number: box.count.text() == f"{number} of {len(phis)}")
        assert large.viewpoint.selection.instruction == identity


def test_what_is_out_of_date_is_covered_until_it_has_caught_up(large):
    panels = [large.window.cfg, *map(large.window.panel, ("Registers", "Inspector", "Events"))]
    may_go_on = threading.Event()
    background_thread._thread.submit(may_go_on.wait, 60)
    large.session.go_to(4)
    large.wait_until(lambda: all(panel.busy_overlay.isVisible() for panel in panels), 30)
    assert all(panel.busy_overlay.size() == panel.busy_overlay.parent().size() for panel in panels)
    may_go_on.set()
    assert large.settle().window.cfg.code_picture.viewpoint.index == 4
    assert not any(panel.busy_overlay.isVisible() for panel in panels)


def test_a_function_with_no_body_is_not_covered(app):
    app.open_text("name: empty\n")
    QTest.qWait(200)
    assert not app.viewpoint.function.blocks and not app.window.cfg.busy_overlay.isVisible()
