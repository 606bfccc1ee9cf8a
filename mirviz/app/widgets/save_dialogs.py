"""The dialogs that ask whether to save, and where."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mirviz.files import SAMPLES
from mirviz.output_file import unused_name
from mirviz.sources import Input

Answer = QMessageBox.StandardButton


def save_question_box(parent: QWidget, title: str, question: str) -> QMessageBox:
    """Return a Save, Discard or Cancel box, which is not shown yet."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, Answer.Save | Answer.Discard | Answer.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def ask_about_changed_file(
    parent: QWidget, path: Path, save_to: Callable[[Path], object], cancel: Callable[[], object]
) -> None:
    """Offer to keep both versions, or to replace the file that someone else has changed."""
    other = unused_name(path)
    text = f"{path.name} has been changed by another window or program."
    box = QMessageBox(QMessageBox.Icon.Warning, "The file has changed", text, Answer.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(f"Keep both saves your version as {other.name}. Replace discards the other version.")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    keep = box.addButton("&Keep both", QMessageBox.ButtonRole.AcceptRole)
    replace = box.addButton("&Replace", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(keep)

    def answered() -> None:
        if box.clickedButton() is keep:
            save_to(unused_name(path))
        elif box.clickedButton() is replace:
            save_to(path)
        else:
            cancel()

    box.finished.connect(answered)
    box.open()


def ask_save_path(
    parent: QWidget, title: str, offered: Path, then: Callable[[str], object], *kinds: tuple[str, str]
) -> None:
    """Ask where to save. With `kinds`, such as `("SVG", ".svg")`, list only the chosen kind and add its suffix."""
    dialog = QFileDialog(parent, title, str(offered.absolute().parent))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if suffixes := {f"{title} (*{suffix})": suffix for title, suffix in kinds}:
        dialog.setNameFilters(list(suffixes))
        dialog.setDefaultSuffix(kinds[0][1])
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(offered.name)
    dialog.fileSelected.connect(then)
    dialog.open()


def folder_for(origin: Input) -> Path:
    """Return the folder to offer for a file made from this input: beside it, but never among the samples."""
    return origin.path.parent if origin.path and not origin.path.is_relative_to(SAMPLES) else Path()
