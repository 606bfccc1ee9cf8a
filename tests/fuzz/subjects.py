"""What is fuzzed: for each reader its seeds, its mutations, and what must hold for any input.

What opens is then put through one of the commands, chosen by the input's checksum so that a find can be replayed.
"""

import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

from click.testing import CliRunner

from mirviz import files
from mirviz.cli import main
from mirviz.draw.views import VIEWS
from mirviz.errors import MirvizError
from mirviz.export.figure import OVERLAY_NAMES
from mirviz.lessons.reader import read_lesson
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import Settings
from mirviz.project.project import Project
from mirviz.sources import Input, Options, open_source
from tests.fuzz.mutations import mutated_json, mutated_text
from tests.support import workspaces

_LARGEST_SEED = 6000
_PASSES = ("hoist,dce", "phi-elim,two-address,linear-scan", "color", "ssa-color", "coalesce,machine-cse,csel-fold")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Subject(NamedTuple):
    seeds: Callable[[], Iterable[bytes]]
    mutate: Callable[[bytes, Random], bytes]
    #: Given the input and a scratch folder. Raises anything but `MirvizError` for a find.
    try_out: Callable[[bytes, Path], None]


def _command_for(data, can_run_passes):
    random = Random(zlib.crc32(data))
    name = random.choice(("info", "steps", "steps", "run", "defs", "stats", "check", "check", *["export"] * 5))
    words = [name]
    if name in ("info", "defs", "export"):
        words += ["--step", random.choice(("input", "last"))]
    if name == "export":
        words += ["-o", "-", "--view", random.choice(list(VIEWS)), "--overlays", ",".join(OVERLAY_NAMES)]
        words += random.choice(([], ["--exact"], ["--select", "bb.0:1"], ["--select", "bb.1:0"]))
    if can_run_passes:
        words += random.choice(([], [], ["--registers", "3"], ["--passes", random.choice(_PASSES)]))
    return words


def _survives_a_command(path, data, can_run_passes=False):
    words = _command_for(data, can_run_passes)
    path.write_bytes(data)
    try:
        result = CliRunner().invoke(main, [*words, str(path)], catch_exceptions=False, color=True)
        is_explained = result.stderr or re.search("not.covered", result.stdout)  # as `check` says what it cannot read
        assert result.exit_code in (0, 1) or is_explained, "it failed without a word"
        assert not _CONTROL.search(result.stderr if words[0] == "run" else result.output), "a control character"
    except Exception as error:
        error.add_note(f"mirviz {' '.join(words)}")
        raise


def _mir_seeds():
    yield from (path.read_bytes() for path in sorted(files.SAMPLES.rglob("*.mir")))
    if corpus := os.environ.get("MIRVIZ_CORPUS"):
        small = [path for path in sorted(Path(corpus).rglob("*.mir")) if path.stat().st_size < _LARGEST_SEED]
        for path in Random().sample(small, min(len(small), 150)):
            yield re.sub(rb"(?m)^\s*[#;](?! RUN).*\n", b"", path.read_bytes())


def _try_mir(data, folder):
    try:
        module = Module(files.decode(data), "x.mir")
        functions = list(module.functions())
    except MirvizError as error:
        assert error.file == "x.mir" and error.line, "the error has no place"
        return
    try:
        again = list(Module(print_module(module, functions), target=module.target.name).functions())
    except MirvizError as error:
        raise AssertionError("what was printed cannot be read") from error
    assert list(map(_shape, again)) == list(map(_shape, functions)), "what was printed reads as other code"
    _survives_a_command(folder / "x.mir", data, can_run_passes=True)


def _shape(function):
    return [(block.number, len(block.instructions), block.successors) for block in function.blocks]


def _log_seeds():
    """A few passes each, so that a run is short."""
    for path in sorted(files.SAMPLES.glob("logs/*.log")):
        dumps = re.split(rb"(?<=\n)(?=(?:# )?\*\*\* IR Dump [^\n]*\n# Machine code)", path.read_bytes())
        yield from (b"".join(dumps[start : start + 4]) for start in range(0, len(dumps), 2))
        yield b"".join(dumps[5:7]) + (
            b"*** Bad machine code: Using an undefined physical register ***\n- function:    %s\n"
            b"- basic block: %%bb.0 (0x1)\n- instruction: 16B\t%%0:gpr32 = COPY $w0\n- operand 1:   $w0\n"
            b"LLVM ERROR: Found 1 machine code errors.\nStack dump:\n"
            b"2.\tRunning pass 'Verify generated machine code' on function '@%s'\n"
        ) % ((re.search(rb"for function (\w+)", dumps[5])[1],) * 2)


def _try_log(data, folder):
    source = open_source(Input("x.log", data))
    for name in source.names():
        source.first(name)
    _survives_a_command(folder / "x.log", data)


def _workspace_seeds():
    three = Settings(registers=3)
    loop = Input("loop.mir", workspaces.LOOP.encode())
    yield workspaces.saved(loop, settings=three)[0]
    yield workspaces.saved(loop, settings=three, passes=("phi-elim", "linear-scan"))[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "select-fold.x86.mir")))[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "phi-web.aarch64.mir")), settings=three)[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "logs/across-a-call.aarch64.log")))[0]
    yield workspaces.investigation()


def _mutated_workspace(data, random):
    try:
        members = workspaces.members(data)
        name = random.choice([name for name in members if name != "mirviz" for _ in range(3 if "steps" in name else 1)])
        members[name] = (mutated_text if name.endswith("input") else mutated_json)(members[name], random)
    except Exception:  # an input whose container is damaged already
        return data
    return workspaces.zipped(members)


def _try_workspace(data, folder):
    list(Project(Input("x.mirviz", data)).stream(Options(), None))
    _survives_a_command(folder / "x.mirviz", data)


def _lesson_seeds():
    return (path.read_bytes() for path in sorted(files.SAMPLES.glob("lessons/*.lesson")))


def _try_lesson(data, folder):
    if not (folder := folder / "lessons").exists():
        shutil.copytree(files.SAMPLES / "lessons", folder)
    (folder / "x.lesson").write_bytes(data)
    try:
        read_lesson(folder / "x.lesson")
    except MirvizError as error:
        assert error.file and error.line, "the error has no place"


SUBJECTS = {
    "mir": Subject(_mir_seeds, mutated_text, _try_mir),
    "log": Subject(_log_seeds, mutated_text, _try_log),
    "workspace": Subject(_workspace_seeds, _mutated_workspace, _try_workspace),
    "lesson": Subject(_lesson_seeds, mutated_text, _try_lesson),
}
