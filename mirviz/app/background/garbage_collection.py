"""Collect garbage in small doses, and only on the window's thread, since a widget must not be destroyed on another."""

import gc
from itertools import count

from PySide6.QtCore import QObject, QTimer


def collect_garbage_on_timer(owner: QObject) -> None:
    busy_turns = count(1)

    def collect() -> None:
        # Every time: the collector's count is net of what was freed, so it can stay low while new objects pile up.
        is_busy = gc.get_count()[0] > 5_000
        gc.collect(2 if is_busy and next(busy_turns) % 10_000 == 0 else 1)
        timer.setInterval(20 if is_busy else 100)

    gc.freeze()
    gc.disable()
    timer = QTimer(owner, interval=100)
    timer.timeout.connect(collect)
    timer.start()
