"""The fields that say how an input is compiled: target, level, flags and passes; and the field for a program."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QWidget
from shiboken6 import isValid

from mirviz import targets
from mirviz.app.background.jobs import Jobs
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import typed_flags
from mirviz.llvm.run.pass_names import for_target, runnable_passes
from mirviz.llvm.run.tools import Tool, find
from mirviz.passes import PASSES
from mirviz.processes import join_command
from mirviz.sources import Language, Options
from mirviz.timeline.allocators import ALLOCATORS
from mirviz.wording import split_names

_LEVELS = ("-O0", "-O1", "-O2", "-O3")
_LLC_FLAGS = (
    "-global-isel",
    "-fast-isel",
    "-verify-machineinstrs",
    *(f"-regalloc={row.llc_option}" for row in ALLOCATORS if row.llc_option),
    *("-mcpu=", "-mattr=", "-frame-pointer=all", "-start-before=", "-start-after=", "-stop-after="),
)
_CLANG_FLAGS = (
    *("-g", "-fglobal-isel", "-fno-inline", "-fno-unroll-loops", "-fno-vectorize", "-fno-omit-frame-pointer"),
    *("-march=", "-mcpu=", "-std=", "-mllvm -verify-machineinstrs", "-mllvm -regalloc=basic"),
)


class CompletingField(QLineEdit):
    """A field for a list of words, which completes the word being typed."""

    def __init__(self, candidates: Callable[[], Sequence[str]]) -> None:
        super().__init__()
        self._candidates = candidates
        self._model = QStringListModel(self)
        self.words = QCompleter(self._model, self, filterMode=Qt.MatchFlag.MatchContains, maxVisibleItems=14)
        self.words.setWidget(self)
        if popup := self.words.popup():
            popup.setStyleSheet("QAbstractItemView { border: 1px solid palette(mid); }")
        self.words.activated.connect(self._take)
        self.textEdited.connect(self.complete)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setCursorPosition(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.words.popup()
        if popup and popup.isVisible() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if popup.currentIndex().isValid():
                event.ignore()  # the completer takes it
                return
            popup.hide()
        super().keyPressEvent(event)

    def _typed(self) -> str:
        return re.split(r"[\s,]", self.text()[: self.cursorPosition()])[-1]

    def complete(self) -> None:
        self._model.setStringList(list(self._candidates()))
        self.words.setCompletionPrefix(self._typed())
        if self._typed():
            self.words.complete()
        elif popup := self.words.popup():
            popup.hide()

    def _take(self, word: str) -> None:
        self.cursorBackward(True, len(self._typed()))
        self.insert(word)


class RunFields:
    """The fields for target, optimization level, flags and passes. Their owner lays them out."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        #: The passes that each llc can run. Asking takes about a second, so it is a job.
        self._llc_passes: dict[Tool, tuple[str, ...]] = {}
        self._language = Language.MIR
        self._options = Options()
        self._passes_shown = ""
        self._target_name = ""
        self.target = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, minimumContentsLength=9)
        self.target.addItems(targets.names())
        self.target.setCompleter(QCompleter(self.target))  # or a triple's first letters would turn into a name
        self.target.setToolTip(
            "The processor to compile for: a name, or one of LLVM's triples. Empty for the input's own."
        )
        self.level = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.level.setToolTip("How hard the compiler optimizes, from not at all (0) upwards.")
        self.flags = CompletingField(lambda: _CLANG_FLAGS if self._language.needs_clang else _LLC_FLAGS)
        self.passes = CompletingField(self._pass_names)
        self.passes.setToolTip("Built-in passes, and LLVM's own as llc:NAME, in any order.")
        self.labelled: dict[str, QWidget] = {
            "Target": self.target,
            "Level": self.level,
            "Flags": self.flags,
            "Passes": self.passes,
        }

    def _pass_names(self) -> list[str]:
        """Return the built-in passes and, once llc has answered, those that it can run for this target."""
        try:
            llc = find("llc", self._options.llc)
        except MirvizError:
            return list(PASSES)

        def keep(names: tuple[str, ...]) -> None:
            self._llc_passes[llc] = names
            if isValid(self.passes) and self.passes.hasFocus():  # its dialog may have closed
                self.passes.complete()

        if llc not in self._llc_passes:
            self._llc_passes[llc] = ()
            self._jobs.run(
                f"passes {id(self)} {llc.path}", "", runnable_passes, llc, on_result=keep, on_end=lambda _: None
            )
        return [*PASSES, *(f"llc:{name}" for name in for_target(self._llc_passes[llc], self._target_name))]

    @property
    def target_line(self) -> QLineEdit:
        line = self.target.lineEdit()
        assert line
        return line

    def show(self, options: Options, language: Language, passes: Sequence[str] | None, target: str) -> None:
        """Fill the fields from the options, and from the `passes` and `target` that are in effect."""
        self._options, self._language = options, language
        self._target_name = found.name if (found := targets.from_triple(options.target or target)).known else ""
        self.target.setCurrentIndex(self.target.findText(options.target or ""))
        self.target.setEditText(options.target or "")
        self.target_line.setPlaceholderText(target)
        levels = (*_LEVELS, *(("-Os", "-Oz") if language.needs_clang else ()))
        flags = list(options.flags)
        given = [index for index, flag in enumerate(flags) if re.fullmatch(r"-O\S*", flag)]
        level = flags.pop(given[0]) if len(given) == 1 and flags[given[0]] in levels else ""
        self.level.clear()
        self.level.addItems(("default", *levels))
        self.level.setCurrentIndex(max(self.level.findText(level), 0))
        self.flags.show_text(join_command(flags))
        self.flags.setPlaceholderText(f"more for {'clang' if language.needs_clang else 'llc'}")
        self._passes_shown = ", ".join(passes or ())
        self.passes.show_text(self._passes_shown)
        self.passes.setPlaceholderText("the default list" if language is Language.MIR else "LLVM's whole pipeline")

    def options(self) -> Options:
        flags = typed_flags(self.flags.text())
        level = [self.level.currentText()] if self.level.currentIndex() > 0 else []
        passes = self._options.passes
        if self.passes.text() != self._passes_shown:  # a default list stays a default, and follows the code
            passes = split_names(self.passes.text()) or None
        target = self.target.currentText().strip() or None
        return replace(self._options, target=target, flags=(*level, *flags), passes=passes)


class PathField(QWidget):
    def __init__(self, text: str | None, placeholder: str) -> None:
        super().__init__()
        self.line = QLineEdit(text or "", placeholderText=placeholder)
        self.line.setMinimumWidth(280)
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._browse)
        box = QHBoxLayout(self)
        box.setContentsMargins(0, 0, 0, 0)
        box.addWidget(self.line, 1)
        box.addWidget(browse)
        self.setFocusProxy(self.line)

    @property
    def path(self) -> str | None:
        return self.line.text().strip() or None

    def _browse(self) -> None:
        dialog = QFileDialog(self, "Choose", self.line.text(), fileMode=QFileDialog.FileMode.ExistingFile)
        # clang-22 and clang++ are links to one program, which goes by the name that it was called by.
        dialog.setOption(QFileDialog.Option.DontResolveSymlinks)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.line.setText)
        dialog.open()
