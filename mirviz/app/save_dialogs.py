"""The two questions around saving: whether to, and where."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mirviz.files import SAMPLES
from mirviz.sources import Input

Answer = QMessageBox.StandardButton


def whether_to_save(parent: QWidget, title: str, question: str) -> QMessageBox:
    """It is not shown yet."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, Answer.Save | Answer.Discard | Answer.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def ask_where(
    parent: QWidget, title: str, offered: Path, then: Callable[[str], object], kind: tuple[str, str] | None = None
) -> None:
    """With a `kind`, such as `("SVG", ".svg")`, only such files are listed, and a bare name gets the suffix."""
    dialog = QFileDialog(parent, title, str(offered.absolute().parent))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if kind:
        dialog.setNameFilter(f"{kind[0]} (*{kind[1]})")
        dialog.setDefaultSuffix(kind[1])
    dialog.selectFile(offered.name)
    dialog.fileSelected.connect(then)
    dialog.open()


def folder_for(origin: Input) -> Path:
    """Where to offer a file that is made from this input: beside it, but never among the samples."""
    return origin.path.parent if origin.path and not origin.path.is_relative_to(SAMPLES) else Path()
