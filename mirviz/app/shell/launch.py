"""Start the window, or say what this machine lacks. Left to itself, Qt would abort where it cannot start."""

import ctypes
import gc
import os
import signal
import sys
import traceback
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from mirviz.draw.qt_errors import missing_library
from mirviz.errors import MirvizError, as_error
from mirviz.project.opening import Request
from mirviz.project.worker import Worker

if TYPE_CHECKING:
    from PySide6.QtCore import QObject
    from PySide6.QtWidgets import QApplication

    from mirviz.app.shell.window import Window

_WITHOUT_WINDOW = "The commands in 'mirviz --help' need no display, and 'mirviz export' writes pictures."


def launch(request: Request | None) -> int:
    """With no request, the window opens on the samples."""
    application, _window = start_window(request)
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

    from mirviz.app.features.opening.files import open_request
    from mirviz.app.features.opening.gallery import open_gallery
    from mirviz.app.shell.window import Window

    window = Window(workers)

    def report(kind: type[BaseException], fault: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(fault)
        window.report(as_error(fault))

    sys.excepthook = report
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    open_request(window, request) if request else open_gallery(window)
    # Only the window manager knows how tall the title bar is, which would push the status bar off a small screen.
    window.showMaximized() if window.height() >= window.screen().availableSize().height() else window.show()
    keep_window_responsive(window)
    return application, window


def keep_window_responsive(owner: "QObject") -> None:
    """Collect garbage in small doses and on this thread only: a widget must not be destroyed on another."""
    from PySide6.QtCore import QTimer

    busy_turns = count(1)

    def collect() -> None:
        # Every time: the collector's count is net of what was freed, so it can stay low while new objects pile up.
        is_busy = gc.get_count()[0] > 5_000
        gc.collect(2 if is_busy and next(busy_turns) % 10_000 == 0 else 1)
        timer.setInterval(20 if is_busy else 100)

    gc.freeze()
    gc.disable()
    sys.setswitchinterval(0.0004)  # the threads that receive results must yield quickly to painting
    timer = QTimer(owner, interval=100)
    timer.timeout.connect(collect)
    timer.start()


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
