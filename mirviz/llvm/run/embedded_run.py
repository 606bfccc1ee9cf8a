"""A run of the embedded LLVM, which reports its failures as llc does."""

import os
import re
from collections.abc import Sequence

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.logs.failure import read_failure
from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from mirviz.llvm.run.flags import only_reports, rejected_flags
from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.run.tools import EMBEDDED_NAME

_STARTED = re.compile(r"Executing Pass '(.*)' on (Function|Module) '(.*)'\.\.\.")
_TAIL_BYTES = 1 << 16


class EmbeddedRun(CompilerRun):
    def __init__(self, command: Sequence[str], given: bytes | None = None, in_empty_folder: bool = False) -> None:
        super().__init__(command, given, in_empty_folder)
        self.program = EMBEDDED_NAME
        self._given, self._in_empty_folder = given, in_empty_folder

    def _missing_trace(self) -> bytes:
        """llvmlite prints no crash trace, so a second run lists each pass as it starts."""
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _TAIL_BYTES))
        if self._process.returncode == 1 and not read_failure(files.decode(self._log.read())):
            return b""  # an error in the input or the flags
        flags = [word for word in self.command[len(EMBEDDED_COMMAND) :] if not only_reports(word)]
        listing = (*EMBEDDED_COMMAND, "-debug-pass=Executions", *flags)
        with CompilerRun(listing, self._given, self._in_empty_folder) as run:
            run.wait()
        started = _STARTED.findall(files.decode(run.log[-_TAIL_BYTES:])) if run.failed else []
        if not started:
            return b""
        title, unit, name = started[-1]
        where = f"function '@{name}'" if unit == "Function" else f"module '{name}'"
        return f"\nStack dump:\n0.\tRunning pass '{title}' on {where}\n".encode()

    def error(self, file: str) -> MirvizError:
        if unknown := rejected_flags(files.decode(self.log[:_TAIL_BYTES])):
            return MirvizError(f"{self.program} has no option {unknown[0]}; if llc has it, give --llc PATH", file)
        return super().error(file)
