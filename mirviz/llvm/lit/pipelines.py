"""Run the pipelines of a RUN: line. The commands of a pipeline run one after another, through temporary files."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.lit.built_in_commands import BUILT_IN_COMMANDS
from mirviz.llvm.lit.scratch import ScratchFolder
from mirviz.llvm.lit.shell import ShellCommand, ShellPipeline
from mirviz.llvm.lit.tool_arguments import READERS, RefusedError, llc_arguments, opt_arguments, reader_arguments
from mirviz.llvm.run.tools import Tool, tool_beside
from mirviz.processes import HANG_VARIABLE, hang_seconds, is_crash

_MOST_BYTES = 1 << 30
_POLL_SECONDS = 0.25
#: These would change what FileCheck checks, or let a tool use the network.
_DROPPED_VARIABLES = ("FILECHECK_OPTS", "DEBUGINFOD_URLS")


class MissingInputError(MirvizError):
    """A command reads a file that no earlier command made."""


@dataclass(frozen=True)
class CommandFailure:
    command: ShellCommand
    #: The tool's own exit status, before any `not`.
    status: int
    #: What it printed on standard error.
    errors: str
    #: For FileCheck, the text that it checked.
    checked: str


class PipelineRunner:
    def __init__(self, scratch: ScratchFolder, llc: Tool, trusted: Sequence[str], added: Sequence[str]) -> None:
        self._scratch, self._llc, self._trusted, self._added = scratch, llc, trusted, added

    def run_line(self, pipelines: Sequence[ShellPipeline]) -> list[CommandFailure]:
        """Return the failures that make the line fail. Raises `MirvizError` if it cannot be run as it is written."""
        failures: list[CommandFailure] = []
        for pipeline in pipelines:
            if pipeline.joint == ";" or (pipeline.joint == "||") == bool(failures):
                failures = self._run_pipeline(pipeline.commands)
        return failures

    def _run_pipeline(self, commands: Sequence[ShellCommand]) -> list[CommandFailure]:
        """As with `pipefail`, every command must succeed."""
        for command in commands:
            if command.program not in ("llc", "opt", *READERS, *BUILT_IN_COMMANDS):
                raise RefusedError(f"mirviz does not run {command.words[0]}")
        failures = []
        with ExitStack() as stack:
            pipe: IO[bytes] = stack.enter_context(TemporaryFile())
            for command in commands:
                source, pipe, log = pipe, stack.enter_context(TemporaryFile()), stack.enter_context(TemporaryFile())
                source.seek(0)
                streams: list[IO[bytes]] = [source, pipe, log]
                self._redirect(command, streams, stack)
                status = self._run_command(command, streams)
                if not _succeeds(status, command.negations):
                    log.seek(0)
                    checked = self._checked_text(command, streams[0])
                    failures.append(CommandFailure(command, status, files.decode(log.read()), checked))
        return failures

    def _redirect(self, command: ShellCommand, streams: list[IO[bytes]], stack: ExitStack) -> None:
        for operator, word in command.redirects:
            if operator == "2>&1":
                streams[2] = streams[1]
            elif operator == ">&2":
                streams[1] = streams[2]
            elif operator == "<":
                streams[0] = stack.enter_context(self._existing(word).open("rb"))
            else:
                file = stack.enter_context(self._scratch.path(word).open("ab" if ">>" in operator else "wb"))
                for number in {"2": (2,), "&": (1, 2)}.get(operator[0], (1,)):
                    streams[number] = file

    def _run_command(self, command: ShellCommand, streams: Sequence[IO[bytes]]) -> int:
        if command.program not in BUILT_IN_COMMANDS:
            return self._run_tool(self._command_line(command), streams)
        try:
            streams[1].write(BUILT_IN_COMMANDS[command.program](self._scratch, command.words[1:], streams[0].read()))
        except FileNotFoundError as error:
            raise MissingInputError(f"{command.program} finds no file {Path(error.filename).name}") from None
        except OSError as error:
            streams[2].write(f"{command.program}: {error}".encode(errors="replace"))
            return 1
        streams[1].flush()
        self._require_room(streams)
        return 0

    def _command_line(self, command: ShellCommand) -> list[str]:
        if command.program == "llc":
            tool, arguments = self._llc, llc_arguments(command, self._trusted, self._added)
        elif found := tool_beside(command.program, self._llc):
            is_opt = command.program == "opt"
            tool, arguments = found, opt_arguments(command, self._trusted) if is_opt else reader_arguments(command)
        else:
            raise MirvizError(f"{command.program} is not installed beside {self._llc.path}, nor on the path")
        words = [tool.path, *map(self._scratch.substituted, arguments.flags)]
        if command.program == "FileCheck":
            words = [word for word in words if not word.lstrip("-").startswith("dump-input")] + ["--dump-input=never"]
        if command.program == "llc" and ("", "/dev/null") in arguments.inputs:
            raise RefusedError("llc would write its output beside /dev/null")
        words += [prefix + ("-" if word == "-" else str(self._existing(word))) for prefix, word in arguments.inputs]
        if (output := arguments.output) is not None:
            words += ["-o", "-" if output in ("-", "/dev/stdout") else str(self._scratch.path(output))]
        return words

    def _existing(self, word: str) -> Path:
        if not (path := self._scratch.path(word)).exists():
            raise MissingInputError(f"there is no file {word}")
        return path

    def _run_tool(self, words: Sequence[str], streams: Sequence[IO[bytes]]) -> int:
        environment = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
        environment |= {"LLVM_DISABLE_SYMBOLIZATION": "1", "TMPDIR": str(self._scratch.root)}
        seconds, started = hang_seconds(), time.monotonic()
        with subprocess.Popen(
            words, stdin=streams[0], stdout=streams[1], stderr=streams[2], cwd=self._scratch.current, env=environment
        ) as process:
            try:
                while time.monotonic() - started < seconds:
                    with suppress(subprocess.TimeoutExpired):
                        return process.wait(_POLL_SECONDS)
                    self._require_room(streams)
            finally:
                process.kill()
        raise MirvizError(f"{Path(words[0]).name} did not end in {seconds:g} s ({HANG_VARIABLE} sets that time)")

    def _require_room(self, streams: Sequence[IO[bytes]]) -> None:
        if self._scratch.size() + sum(os.fstat(stream.fileno()).st_size for stream in streams) > _MOST_BYTES:
            raise MirvizError(f"the test wrote more than {_MOST_BYTES >> 30} GB")

    def _checked_text(self, command: ShellCommand, source: IO[bytes]) -> str:
        if command.program != "FileCheck":
            return ""
        named = [word for prefix, word in reader_arguments(command).inputs if prefix and word != "-"]
        source.seek(0)
        return files.decode(self._scratch.path(named[0]).read_bytes() if named else source.read())


def _succeeds(status: int, negations: Sequence[str]) -> bool:
    """`not` wants a failure that is no crash, and `not --crash` wants a crash."""
    expects_crash = False
    for word in reversed(negations):
        if word == "not":
            status = int(not is_crash(status) if expects_crash else is_crash(status) or not status)
        expects_crash = word == "--crash"
    return status == 0
