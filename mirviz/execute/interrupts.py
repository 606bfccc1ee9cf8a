"""Let Ctrl+C and SIGTERM end a run of the emulator.

Python handles a signal when it next runs bytecode. During emulation that is at the entry of a hook, where ctypes
reports the exception as unraisable, skips the hook, and lets the emulator go on.
"""

import sys
import threading

from unicorn.unicorn_py3.unicorn import Uc


def emulate(emulator: Uc, start: int, end: int, count: int) -> None:
    """Run `emu_start`, and raise what a signal handler raised meanwhile."""
    if threading.current_thread() is not threading.main_thread():  # only that one handles signals
        emulator.emu_start(start, end, count=count)
        return
    usual, raised = sys.unraisablehook, list[BaseException]()

    def stop(lost: "sys.UnraisableHookArgs") -> None:
        if isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
            raised.append(lost.exc_value)
            emulator.emu_stop()
        else:
            usual(lost)

    sys.unraisablehook = stop
    try:
        emulator.emu_start(start, end, count=count)
    finally:
        sys.unraisablehook = usual
        if raised:
            raise raised[0]
