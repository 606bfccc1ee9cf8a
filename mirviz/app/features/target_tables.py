"""The line that says what the open code names and the tables lack, and adding tables from the user's own LLVM."""

from PySide6.QtWidgets import QFileDialog, QFrame, QHBoxLayout

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, plain_tip, tool_button
from mirviz.app.widgets.terms import explain_terms
from mirviz.semantics.table_gaps import table_gap
from mirviz.targets.installed import add_tables, search_again
from mirviz.wording import listed

_QUEUE = "target tables"


def _add(llvm_config: str, names: tuple[str, ...]) -> list[str]:
    return list(add_tables(llvm_config, names))


class MissingTablesLine(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.hide()
        self.setProperty("role", "hint")
        self._window, self._session = window, window.session
        self._dismissed: set[str] = set()
        self._target = ""
        self.text = plain_label(wrap=True)
        self.add = tool_button("Add tables…", self.choose_llvm)
        self.add.setToolTip("Choose the llvm-config of the LLVM that made this code")
        box = QHBoxLayout(self)
        box.setContentsMargins(12, 2, 6, 2)
        box.addWidget(self.text, 1)
        box.addWidget(self.add)
        box.addWidget(tool_button("Dismiss", self._dismiss))
        self._session.opened.connect(self._forget)
        self._session.changed.connect(self._show)

    def _dismiss(self) -> None:
        self._dismissed.add(self._target)
        self.hide()

    def _forget(self) -> None:
        self.hide()
        self._show()

    def _show(self) -> None:
        """Once shown, the line stays for the whole timeline, so that the graph does not jump from step to step."""
        viewpoint = self._session.viewpoint
        if not viewpoint or viewpoint.function.target.name in self._dismissed:
            return
        if self.isHidden() and (gap := table_gap(viewpoint.function)):
            self._target = gap.target.name
            self.text.setText(
                f"Reaching defs, liveness, pressure, counts and checks may be wrong: {gap.missing}. "
                "Tables describe a target's registers and instructions."
            )
            self.text.setToolTip(plain_tip(explain_terms(self.text.text())))
            self.show()

    def choose_llvm(self) -> None:
        """Only the user names the program, in this dialog. It does not start in the opened file's folder."""
        folder = str(self._window.settings.value("llvm-config", "/"))
        if not (path := QFileDialog.getOpenFileName(self._window, "Choose your LLVM's llvm-config", folder)[0]):
            return
        self._window.settings.setValue("llvm-config", path)
        viewpoint = self._session.viewpoint
        # A target that has no tables may go by any name in that build.
        names = (viewpoint.function.target.name,) if viewpoint and viewpoint.function.target.known else ()
        self._session.jobs.run(_QUEUE, "Generating tables", _add, path, names, on_result=self._use)

    def _use(self, names: list[str]) -> None:
        search_again()
        self._session.jobs.restart_idle()
        self._session.rerun()
        self._window.tell(f"Added tables for {listed(names)}.")


def install(window: Window) -> None:
    line = MissingTablesLine(window)
    window.add_bar(line)
    window.commands.add(Action("Pipeline", "Add tables from your own LLVM…", "", line.choose_llvm))
