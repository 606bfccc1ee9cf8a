"""Save a reproducer of a step, or reduce the input. Both run in the background."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from mirviz.app.background.jobs import Cancelled
from mirviz.app.features.saving.actions import output_for
from mirviz.app.shell.window import Window
from mirviz.app.widgets.save_dialogs import ask_save_path, folder_for
from mirviz.checks.user_test.command import named_files
from mirviz.errors import MirvizError
from mirviz.output_file import OutputFile, write_or_keep_both
from mirviz.project.failures.jobs import make_reproducer
from mirviz.project.failures.reduction import ReductionProgress, reduce_failure
from mirviz.project.failures.reproducer import Reproducer
from mirviz.project.opening import Request
from mirviz.project.project import Project
from mirviz.sources import Language
from mirviz.timeline.step_names import step_label


def save_reproducer(window: Window, command: str | None) -> None:
    """`command` is the user's test, if that found the failure."""
    session = window.session
    if not (session.viewpoint and session.opening and (request := _live_request(window))):
        return
    step = step_label(session.steps, session.viewpoint.index)

    def start(output: OutputFile) -> None:
        def received(test: Reproducer) -> None:
            if path := _write(window, output, test.text):
                said = f"Wrote {path.name}. {test.outcome}"
                window.tell(said) if test.faithful else window.report(MirvizError(said))

        arguments = Project(request.input), request.options, request.function, step, command
        session.jobs.run("reproducer", f"Trying a test of {step}", make_reproducer, *arguments, on_result=received)

    _ask(window, request, command, "Save a reproducer", f"-{session.viewpoint.step.name}.mir", start)


def reduce_input(window: Window, command: str | None) -> None:
    session = window.session
    if not (session.opening and (request := _live_request(window))):
        return

    def start(output: OutputFile) -> None:
        # Cancelling kills the worker, so the scratch files are this process's to remove.
        folder = TemporaryDirectory(prefix="mirviz-", ignore_cleanup_errors=True)
        test = state = ""

        def received(report: ReductionProgress) -> None:
            nonlocal test, state
            test, state = report.text or test, report.state
            session.jobs.describe("reduce", f"Reducing: {state}")

        def ended(error: MirvizError | None) -> None:
            folder.cleanup()
            if error and not (test and isinstance(error, Cancelled)):
                window.report(error)
            elif path := _write(window, output, test):
                window.tell(f"{'Stopped early. ' * bool(error)}Wrote {path.name}: {state}")

        arguments = request.input, request.options, request.function, Path(folder.name), command
        session.jobs.run("reduce", "Reducing", reduce_failure, *arguments, on_result=received, on_end=ended)

    _ask(
        window,
        request,
        command,
        "Reduce to",
        "-reduced.mir" if session.opening.language is Language.MIR else "-reduced.ll",
        start,
    )


def _live_request(window: Window) -> Request | None:
    if window.session.opening and window.session.opening.language is Language.LOG:
        window.report(MirvizError("A log holds too little to compile again. Open the IR, C or .mir file that made it."))
        return None
    return window.session.request


def _ask(
    window: Window, request: Request, command: str | None, title: str, ending: str, then: Callable[[OutputFile], None]
) -> None:
    def chosen(name: str) -> None:
        try:
            output = output_for(window, Path(name), named_files(command))
        except MirvizError as error:
            window.report(error)
        else:
            then(output)

    stem = request.input.path.stem if request.input.path else "test"
    ask_save_path(window, title, folder_for(request.input) / (stem + ending), chosen)


def _write(window: Window, output: OutputFile, text: str) -> Path | None:
    try:
        return write_or_keep_both(output, text.encode())
    except MirvizError as error:
        window.report(error)
        return None
