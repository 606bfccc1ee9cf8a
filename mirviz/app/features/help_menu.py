"""The last menu entries: Quit, the list of keys, and About."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QVBoxLayout

from mirviz.app.shell.actions import MENUS, Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.table import Table, TableCell

_MOUSE = (
    ("Mouse", "Pan", "drag, or the wheel"),
    ("Mouse", "Zoom", "Ctrl+wheel, or pinch"),
    ("Mouse", "Choose a register, line or block", "click"),
    ("Mouse", "Go to an edge's far end", "double-click the edge"),
    ("Mouse", "Move a block", "choose it, drag its title"),
    ("Mouse", "Zoom in on a block", "double-click"),
)


def install(window: Window) -> None:
    def show_keys() -> None:
        dialog = QDialog(window)
        dialog.setWindowTitle("Keys")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        table = Table(window.session, {"Menu": 90, "Action": 330, "Key": 160})
        rows = sorted(window.commands.rows.values(), key=lambda row: MENUS.index(row.menu))
        items = [*_MOUSE, *((row.menu, row.text, row.keys.replace(" | ", "   ")) for row in rows)]
        table.show_rows(
            items, lambda item: [TableCell(item[0], "muted"), TableCell(item[1]), TableCell(item[2], code=True)]
        )
        QVBoxLayout(dialog).addWidget(table)
        dialog.resize(660, 700)
        dialog.show()

    def about() -> None:
        text = f"mirviz {version('mirviz')}\n\nSee what LLVM's back end does to a function, one pass at a time."
        QMessageBox.about(window, "About mirviz", text)

    window.commands.add(Action("File", "Quit", "Ctrl+Q", window.close))
    window.commands.add(Action("Help", "Keys", "F1 | ?", show_keys), Action("Help", "About", "Shift+F1", about))
