"""The table of a module's functions, and the ranking of two runs."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mirviz.app.features.comparing.window import SideBySide
from mirviz.app.features.module_table.actions import ModuleTable
from tests.app.test_side_by_side import MIR, rested, settled
from tests.support.modules import MANY, OUT_OF_REGISTERS
from tests.support.remarks import remarks
from tests.support.tools import tool


def column(table, index):
    return [table.model().index(row, index).data() for row in range(table.model().rowCount())]


def click_heading(app, table, index):
    header = table.horizontalHeader()
    app.click_point(header.viewport(), QPoint(header.sectionViewportPosition(index) + 30, 8))


def test_a_large_module_opens_on_its_table_and_a_click_opens_a_function(app, tmp_path):
    (path := tmp_path / "many.ll").write_text(MANY)
    module = app.open(path, llc=tool("llc-22")).window.findChild(ModuleTable)
    table = module.page.table
    assert table.isVisible() and not app.window.cfg.isVisible()
    assert column(table, 0)[0] == "crowded"
    assert column(table, 4)[0] == f"{remarks(path)['crowded']['spills']:.0f}" != "0"
    assert set(column(table, 8)) == {"not checked"}

    click_heading(app, table, 0)
    assert column(table, 0) == sorted(column(table, 0))
    click_heading(app, table, 1)
    sizes = list(map(int, column(table, 1)))
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[-1]

    app.click_row(table, 0)
    assert app.viewpoint.function.name == "crowded" and app.window.cfg.isVisible()
    assert app.press("Ctrl+Shift+P") and table.isVisible()
    module.page.filter.setFocus()
    app.type("small17").press("Return")
    assert app.viewpoint.function.name == "small17" and app.window.cfg.isVisible()
    assert app.open(path, "small3", llc=tool("llc-22")).window.cfg.isVisible()


def test_a_module_that_fails_to_compile_opens_on_the_code(app, tmp_path):
    (path := tmp_path / "many.ll").write_text(MANY + OUT_OF_REGISTERS)
    assert app.open(path, llc=tool("llc-22")).window.cfg.isVisible()
    page = app.press("Ctrl+Shift+P").window.findChild(ModuleTable).page
    assert column(page.table, 0)[0] == "greedy_asm" and "registers" in column(page.table, 8)[0]


def test_checking_every_function_fills_the_last_column(app):
    broken = MIR.format(name="g", a=0, b=1).replace("%1, %9", "%1, %10")
    app.open_text(MIR.format(name="f", a=0, b=1) + broken)
    page = app.press("Ctrl+Shift+P").window.findChild(ModuleTable).page
    app.click_point(page.check)
    found = dict(zip(column(page.table, 0), column(page.table, 8), strict=True))
    assert list(found) == ["g", "f"] and found["f"] == "none" and found["g"].startswith("input: ")


def test_a_click_on_the_most_worsened_function_opens_its_pass(app, qtbot, tmp_path):
    (path := tmp_path / "many.ll").write_text(MANY)
    app.open(path, llc=tool("llc-22")).press("Ctrl+K")
    flags = QApplication.activeModalWidget().columns[1].flags
    flags.setText("-frame-pointer=all")
    QTest.keyClick(flags, Qt.Key.Key_Return)
    both = settled(app, qtbot)
    assert isinstance(both, SideBySide) and both.ranking.isVisible()
    assert column(both.ranking.table, 0)[0] == "crowded" and column(both.ranking.table, 7)[0].startswith("+")

    app.click_row(both.ranking.table, 0)
    assert rested(app, both).verdict.text().startswith("crowded: the runs first differ at greedy")
    assert "The assembly differs." in both.verdict.text()
    assert both.sides[0].session.viewpoint.step.name == "greedy"

    rested(app, both, "Alt+2")
    only_b = [
        row.lines[1].text
        for row in both.assembly.rows.items
        if not isinstance(row, range) and row.differs and row.lines[1]
    ]
    assert "movq %rsp, %rbp" in only_b

    rested(app, both, "Alt+3")
    a, b = next(each.counts for each in both.chart.rows.passes if each.name.startswith("virtregrewriter"))
    assert 0 < a.spill_code < b.spill_code
    app.click_point(both.chart.viewport(), QPoint(108, 90))
    assert both.sides[0].session.viewpoint.index == 0
