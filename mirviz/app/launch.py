"""Start the window, or say what this machine lacks. Left to itself, Qt would abort where it cannot start."""

import ctypes
import os
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from threading import Thread
from types import TracebackType
from typing import TYPE_CHECKING

from mirviz.draw.qt_errors import missing_library
from mirviz.errors import MirvizError, as_error
from mirviz.project.opening import Request
from mirviz.project.worker import Worker

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from mirviz.app.shell.window import Window

_WITHOUT_WINDOW = "The commands in 'mirviz --help' need no display, and 'mirviz export' writes pictures."


def launch(request: Request | None) -> int:
    """Run the window until it closes. With no request, it opens on the start screen."""
    application, _window = start_window(request)
    # On Python 3.11, PySide crashes if an event handler raises an exception that has no object yet, as `[][1]` does.
    # While another exception is being handled, Python makes the object at once.
    try:
        raise RuntimeError("not a fault: the event loop runs in this handler")
    except RuntimeError:
        return application.exec()


def start_window(request: Request | None) -> tuple["QApplication", "Window"]:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, variables)):
        raise MirvizError(f"there is no display; run mirviz in a desktop session, or with 'ssh -X'. {_WITHOUT_WINDOW}")
    workers = {
        "timeline": Worker("mirviz.project.project"),
        "layout": Worker("mirviz.layout", "networkx", "pygraphviz"),
    }
    for worker in workers.values():
        worker.start()
    application = _start_application()

    # These need Qt, which may be missing. They also take a while, during which the workers start.
    from mirviz.app.background.garbage_collection import collect_garbage_on_timer
    from mirviz.app.features.opening.files import open_request
    from mirviz.app.features.opening.start_screen import show_start_screen
    from mirviz.app.features.table import FEATURES
    from mirviz.app.shell.window import Window

    window = Window(FEATURES, workers)

    def report(kind: type[BaseException], fault: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(fault)
        window.report(as_error(fault))

    sys.excepthook = report
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Otherwise the first panel to need networkx would hold the window for 0.1 s.
    window.session.completed.connect(lambda: Thread(target=import_module, args=["networkx"]).start())
    open_request(window, request) if request else show_start_screen(window)
    # Only the window manager knows how tall the title bar is, which would push the status bar off a small screen.
    window.showMaximized() if window.height() >= window.screen().availableSize().height() else window.show()
    collect_garbage_on_timer(window)
    sys.setswitchinterval(0.0004)  # other threads must yield quickly to painting
    return application, window


def _start_application() -> "QApplication":
    try:
        from PySide6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise missing_library(error) from None

    def explain(kind: QtMsgType, context: object, text: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            return
        problem = MirvizError(
            f"cannot open the display '{os.environ.get('DISPLAY', '')}'; check DISPLAY and QT_QPA_PLATFORM."
        )
        plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)) / "platforms" / "libqxcb.so"
        try:
            if plugin.exists():
                ctypes.CDLL(str(plugin))
        except OSError as error:
            problem = missing_library(error)
        print(problem, _WITHOUT_WINDOW, sep="\n", file=sys.stderr, flush=True)
        os._exit(2)

    qInstallMessageHandler(explain)
    application = QApplication(["mirviz"])
    qInstallMessageHandler(None)
    return application
