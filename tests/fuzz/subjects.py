"""What is fuzzed: for each reader its seeds, its mutations, and what must hold for any input."""

import os
import re
import shutil
import signal
import sys
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path
from random import Random
from subprocess import CompletedProcess
from tempfile import TemporaryFile
from unittest.mock import patch

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.lessons.progress import Progress, read_saved_lesson
from mirviz.lessons.reader import read_lesson
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import Settings
from mirviz.project.project import Project
from mirviz.project.timelines import Investigation
from mirviz.project.workspace.reading import WorkspaceReader
from mirviz.project.workspace.writing import pack_workspace
from mirviz.sources import Input, Options, dot_parser, open_source
from tests.fuzz import compiler_text, settings_files
from tests.fuzz.commands import Subject, any_command, chooser, survives
from tests.fuzz.mutations import mutated_json, mutated_text
from tests.support import three_address, workspaces

_LARGEST_SEED = 6000
_EXERCISE_PASSES = ("liveness,dominators", "ssa,copy-prop,dce,naive-phi-elim", "ssa,ssa-color", "color", "linear-scan")
_ANSWERS = (b"{i, x, n}", b"none", b"%i", b"a=r1, i=r2, x=r3, n=spill", b"r1: a b\nr2: c d\nspill: e")
_GRAPHS = (
    b"graph puzzle {\n K = 2\n node [cost=4]\n a [cost=9]; b; eax [precoloured=true]\n a -- b -- c -- a\n"
    b" d -- eax\n d -- b [style=dashed]\n}\n",
    b'strict graph "g" {\n graph [K=3];\n // moves\n subgraph s { edge [style=dotted]; a -- "b" }\n'
    b' a:n -- {c d e} /* all */\n r1 -- c [label=<x<b>y</b>>]\n e [cost=1.5, label="e" + "f"]\n}\n',
)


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
    survives(any_command(data, can_run_passes=True), folder / "x.mir", data)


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
    survives(any_command(data), folder / "x.log", data)


def _workspace_seeds():
    three = Settings(registers=3)
    loop = Input("loop.mir", workspaces.LOOP.encode())
    yield workspaces.saved(loop, settings=three)[0]
    yield workspaces.saved(loop, settings=three, passes=("phi-elim", "linear-scan"))[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "select-fold.x86.mir")))[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "phi-web.aarch64.mir")), settings=three)[0]
    yield workspaces.saved(Input(str(files.SAMPLES / "logs/across-a-call.aarch64.log")))[0]
    yield workspaces.investigation()
    yield workspaces.saved(Input(str(files.SAMPLES / "exercise.tac")), settings=three)[0]
    yield workspaces.saved(Input("x.dot", _GRAPHS[0]))[0]
    yield (files.SAMPLES / "failures/lost-product.mirviz").read_bytes()
    yield from compiler_text.workspaces_with_reasons()
    for path in (files.SAMPLES / "homework/homework.lesson", files.SAMPLES / "lessons/08-your-turn.lesson"):
        progress = Progress(read_lesson(path))
        progress.answers = {page.key: "i, a=r1 x=r2 spill" for page in progress.lesson.pages if page.question}
        yield pack_workspace(Investigation(progress.page.timeline, lesson=progress.saved()))[0]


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
    if saved := WorkspaceReader(Input("x.mirviz"), data).lesson:
        lesson = read_saved_lesson(saved)
        progress = Progress.restored(lesson, saved)
        for page in lesson.pages:
            progress.view(page)
            if page.question:
                page.question.judge(progress.answers.get(page.key, ""))
    survives(any_command(data), folder / "x.mirviz", data)


def _lesson_seeds():
    return (path.read_bytes() for path in sorted(files.SAMPLES.glob("*/*.lesson")))


def _try_lesson(data, folder):
    if not (folder := folder / "lessons").exists():
        shutil.copytree(files.SAMPLES / "lessons", folder)
        shutil.copytree(files.SAMPLES / "homework", folder, dirs_exist_ok=True)
    (folder / "x.lesson").write_bytes(data)
    try:
        with patch("subprocess.run", _parse_dot_in_a_fork):
            lesson = read_lesson(folder / "x.lesson")
    except MirvizError as error:
        assert error.file and error.line, "the error has no place"
        return
    random = chooser(data)
    for page in lesson.pages:
        if page.question:
            page.question.judge(mutated_text(random.choice(_ANSWERS), random).decode(errors="replace"))


def _exercise_seeds():
    yield from (path.read_bytes() for path in sorted(files.SAMPLES.rglob("*.tac")))
    yield from (three_address.source(three_address.generate(seed, seed % 3)).encode() for seed in range(6))


def _try_exercise(name, data, folder):
    try:
        source = open_source(Input(name, data))
        for function in source.names():
            source.first(function)
    except MirvizError as error:
        assert error.file and error.line, "the error has no place"
        return
    survives(any_command(data, can_run_passes=True, passes=_EXERCISE_PASSES), folder / name, data)


def _parse_dot_in_a_fork(command, input, **options):
    """Stand in for the parser's process, whose start would take most of the time. Graphviz may crash in it."""
    with TemporaryFile() as output, TemporaryFile() as errors:
        if not (child := os.fork()):
            try:
                os.dup2(errors.fileno(), 2)
                for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS):  # libFuzzer has handlers for these
                    signal.signal(number, signal.SIG_DFL)
                sys.stdin, sys.stdout = TextIOWrapper(BytesIO(input)), TextIOWrapper(output)
                dot_parser.main(int(command[-1]))
                sys.stdout.flush()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0), errors.seek(0)
        return CompletedProcess(command, status, output.read(), errors.read())


def _try_graph(data, folder):
    with patch("subprocess.run", _parse_dot_in_a_fork):
        _try_exercise("x.dot", data, folder)


SUBJECTS = {
    "mir": Subject(_mir_seeds, mutated_text, _try_mir),
    "log": Subject(_log_seeds, mutated_text, _try_log),
    "workspace": Subject(_workspace_seeds, _mutated_workspace, _try_workspace),
    "lesson": Subject(_lesson_seeds, mutated_text, _try_lesson),
    "exercise": Subject(_exercise_seeds, mutated_text, partial(_try_exercise, "x.tac")),
    "graph": Subject(lambda: _GRAPHS, mutated_text, _try_graph),
    **compiler_text.SUBJECTS,
    **settings_files.SUBJECTS,
}
