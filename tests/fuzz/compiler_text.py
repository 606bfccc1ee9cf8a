"""The subjects that LLVM writes: its debug output, IR, and dumps of IR. Real compilers make the seeds."""

import re
from dataclasses import replace
from functools import partial

from mirviz import files
from mirviz.ir.module import IrModule
from mirviz.ir.selected import function_text
from mirviz.llvm.names import defined_functions
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.older_ir import for_release
from mirviz.llvm.run.tools import EMBEDDED, find_ir_compiler
from mirviz.mir.ir_function import read_ir_function
from mirviz.mir.reader import Module
from mirviz.project.greedy_decisions import with_greedy_decisions
from mirviz.project.pass_reasons import with_reasons_or_notes
from mirviz.project.project import Project
from mirviz.sources import Input, Options
from tests.fuzz.commands import Subject, chooser, survives
from tests.fuzz.mutations import mutated_text
from tests.support import ir_samples, tools, workspaces
from tests.support.cases import CASES

_LARGEST_SEED = 90_000
_ACROSS_CALLS = """
declare i64 @g(i64)
define i64 @f(i64 %a, i64 %b, i64 %c, i1 %p) {
  %x = call i64 @g(i64 7)
  br i1 %p, label %again, label %end
again:
  %y = call i64 @g(i64 %a)
  br label %end
end:
  %v = phi i64 [ %x, %0 ], [ %y, %again ]
  %s = add i64 %v, %a
  %t = mul i64 %s, %b
  %u = sub i64 %t, %c
  ret i64 %u
}
"""


def _small_modules():
    return (
        (files.SAMPLES / "weighted-sums.ll").read_text(),
        tools.c_to_ir(ir_samples.SUM, "x86-64", "-O1"),
        ir_samples.STRIDE,
        _ACROSS_CALLS,
    )


def _logs(*flags):
    for ir in _small_modules():
        for triple in tools.TRIPLES.values():
            compiler = Compiler(find_ir_compiler(EMBEDDED), "ir", (f"-mtriple={triple}",), "-", ir.encode())
            with compiler.run(flags) as run:
                run.wait()
            if len(log := run.log[:]) < _LARGEST_SEED:
                yield log


def _debug_logs(pass_name, debug_type, *flags):
    return _logs(f"-debug-only={debug_type}", f"-print-before={pass_name}", f"-print-after={pass_name}", *flags)


def _greedy_seeds():
    yield from _debug_logs("greedy", "regalloc", "-stress-regalloc=3", "-stop-after=virtregrewriter")


def _try_debug_output(view, data, folder):
    commands = (["steps", "--decisions"], ["steps", "--decisions", "--json"], ["export", "-o", "-", "--view", view])
    words = chooser(data).choice(commands)
    if words[0] == "export" and view == "live-ranges":
        words += ["--step", "last", "--decision", str(chooser(data).randrange(1, 30))]
    survives(words, folder / "x.log", data)


def workspaces_with_reasons():
    for log in (next(_greedy_seeds()), next(_debug_logs("machine-scheduler", "machine-scheduler"))):
        project = Project(Input("x.log", log))
        timeline, source = project.timeline(Options(), None), project.source(Options())
        steps = with_reasons_or_notes(source, timeline.name, timeline.steps, range(len(timeline.steps)))
        if b"GREEDY" in log:
            steps = with_greedy_decisions(source, timeline.name, steps)
        yield workspaces.packed(replace(timeline, viewpoint=replace(timeline.viewpoint, steps=tuple(steps))))


def _ir_seeds():
    yield from (ir.encode() for ir in _small_modules())
    yield from (path.read_bytes() for path in sorted(CASES.glob("*.ll")))
    for name in ("asm-goto.c", "setjmp.c", "switch-a.c", "hot-loop.c", "folded-reloads.c"):
        yield tools.c_to_ir((CASES / name).read_text(), "x86-64", "-O1").encode()


def _try_ir(data, folder):
    """These read IR before any compiler has accepted it, or after one has."""
    text = files.decode(data)
    like = next(iter(Module(workspaces.LOOP).functions()))
    for name in defined_functions(text):
        read_ir_function(function_text(text, name), like)
    module = IrModule(text)
    for name, function in module.functions.items():
        module.calls(name), module.callers(name), module.only([name]), function.constants
    for_release(text, chooser(data).choice((14, 16, 19)))


def _ir_dump_seeds():
    for log in _logs("-print-after=loop-reduce,codegenprepare,finalize-isel", "-print-before=loop-reduce"):
        yield log
        yield re.sub(rb"(?m)^\*\*\* IR Dump", b"; *** IR Dump", log)


def _try_ir_dumps(data, folder):
    export = ["export", "-o", "-", "--step", chooser(data).choice(("input", "codegenprepare", "last"))]
    words = chooser(data[1:]).choice((["steps"], ["steps", "--json"], export, [*export, "--view", "dominators"]))
    survives([*words, "--ir"], folder / "x.log", data)


SUBJECTS = {
    "greedy": Subject(_greedy_seeds, mutated_text, partial(_try_debug_output, "live-ranges")),
    "scheduler": Subject(
        partial(_debug_logs, "machine-scheduler", "machine-scheduler"),
        mutated_text,
        partial(_try_debug_output, "schedule"),
    ),
    "coalescer": Subject(
        partial(_debug_logs, "register-coalescer", "regalloc", "-stop-after=register-coalescer"),
        mutated_text,
        partial(_try_debug_output, "cfg"),
    ),
    "ir": Subject(_ir_seeds, mutated_text, _try_ir),
    "ir-dumps": Subject(_ir_dump_seeds, mutated_text, _try_ir_dumps),
}
