"""Run chosen passes of the real llc on functions that mirviz holds.

A pass may need an earlier one's analyses, so the state after the third pass comes from one run of the first three. That
way each step is a whole .mir function too, which a built-in pass, or llc again, can take; a dump is not.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm import catalog
from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.messages import located_messages, read_messages
from mirviz.llvm.logs.snapshots import SLOT_FLAGS, Snapshot
from mirviz.llvm.logs.steps import as_step
from mirviz.llvm.names import defined_functions
from mirviz.llvm.run.compiler import Compiler, recorded_snapshots, without_retired_keys
from mirviz.llvm.run.flags import pass_list
from mirviz.llvm.run.numeric_asm import with_numeric_inline_asm
from mirviz.llvm.run.pass_names import EMPTY_MODULE, NO_SUCH_PASS, missing_pass
from mirviz.llvm.run.process import CompilerRun
from mirviz.mir import At, Block, Function, Problem
from mirviz.mir.printer import print_function
from mirviz.mir.reader import Module
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.step import PassOrigin, Step
from mirviz.timeline.step_names import spellings

_NAMED_DUMP = re.compile(r"^(?:# )?\*\*\* IR Dump (?s:.*?)^# End machine code.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Replay:
    module: Module
    #: Its `data` is filled in for each run.
    llc: Compiler
    #: Run the passes with -passes, not -run-pass.
    new_manager: bool = False

    def steps(self, starts: Sequence[Step], passes: Sequence[str], done: int = 0) -> Iterator[Step]:
        """For each start, a step for each pass up to one that fails. The first `done` passes' are not given again."""
        llc = replace(self.llc, data=self.text([start.function for start in starts]).encode())
        latest = list(starts)
        # llc spells the same code in its own way, so a change shows only beside what it prints after no pass.
        before: Module | None = None
        printed = ""
        for count in range(len(passes) + 1):
            listed = pass_list(passes[:count], self.new_manager)
            name = passes[max(count - 1, 0)]
            origin = PassOrigin(llc.command([listed]), max(1, passes[:count].count(name)), catalog.title(name), True)
            with llc.run((listed, *(SLOT_FLAGS if count and name == REWRITER else ()))) as run:
                run.wait()
            if run.failed and count and missing_pass(run):
                replay, renamed = self._as_llc_spells(passes[:count], run.program)
                yield from replay.steps(starts, [*renamed, *passes[count:]], max(done, count - 1))
                return
            if run.failed and len(starts) > 1:  # the others go on
                yield from (step for start in starts for step in self.steps([start], passes, max(done, count - 1)))
                return
            if run.failed:
                yield self._failed(run, latest[0], name, origin, refused=not count)
                return
            after = Module(run.output, f"the output of {run.program}")
            if before:
                log = Log(run.log)
                latest = [_next(previous, name, before, after, run, log, origin) for previous in latest]
                said, is_shared = _newly_printed(printed, run), len(starts) > 1
                debug = DebugInfo(self.module.ir)
                latest = [_with_messages(step, said, is_shared, debug) for step in latest]
                yield from latest if count > done else ()
            before, printed = after, _printed(run)

    def _as_llc_spells(self, passes: Sequence[str], program: str) -> tuple["Replay", list[str]]:
        """Find names that llc takes for these passes, under the pass manager in use or else under the new one."""
        is_new = self.new_manager or any("<" in name for name in passes)
        for new_manager in dict.fromkeys((is_new, True)):
            names = [next((each for each in spellings(name) if self._takes(each, new_manager)), "") for name in passes]
            if all(names) and (names != list(passes) or new_manager != is_new):
                return replace(self, new_manager=new_manager), names
        if catalog.title(passes[-1]):
            raise MirvizError(
                f"{program} cannot run '{passes[-1]}' by name; to see that pass, open the IR or C, or give "
                "-- -start-before=PASS with a pass before it"
            )
        raise MirvizError(f"{program} has no pass '{passes[-1]}'; 'mirviz steps' on IR lists the usual ones")

    def _takes(self, name: str, new_manager: bool) -> bool:
        if "<" in name and not new_manager:
            return False
        llc = replace(self.llc, data=self.text([]).encode() or EMPTY_MODULE)
        with llc.run([pass_list([name, NO_SUCH_PASS], new_manager)]) as run:
            run.wait()
        return missing_pass(run) == NO_SUCH_PASS

    def _failed(self, run: CompilerRun, previous: Step, name: str, origin: PassOrigin, refused: bool) -> Step:
        function = previous.function
        faults = (each for each in recorded_snapshots(run, Log(run.log), function.name) if each.stopped)
        fault = next(faults, None) or Snapshot(name, "", "", stopped=run.error(self.llc.file).message)
        reader = DumpReader(function.name, function.triple or function.target.name, function.attributes)
        dumped = reader.read(fault.text)
        step = replace(as_step(fault, dumped, origin), name=name, origin=origin)
        if fault.complaints and not refused:
            return infer_step(previous, step)
        problems = tuple(_moved(problem, dumped, function) for problem in step.problems)
        step = replace(step, function=function, problems=problems)
        if not refused:
            return step
        # What made the code is at fault, not the pass that was to run on it.
        stopped = f"llc refuses this code: {fault.stopped}"
        return replace(step, name=previous.name, origin=previous.origin, stopped=stopped)

    def text(self, functions: Sequence[Function]) -> str:
        """Passes may trip over a function with no blocks, so each other function of the IR gets an empty one."""
        others = defined_functions(self.module.ir).keys() - {function.name for function in functions}
        empty = (Function(name, self.module.target, (Block(0, 0),)) for name in sorted(others))
        ir = f"{self.module.ir}\n...\n" if self.module.ir else ""
        code = without_retired_keys("".join(map(print_function, (*functions, *empty))))
        return with_numeric_inline_asm(ir + code, self.llc)


def _next(
    previous: Step, name: str, before: Module, after: Module, run: CompilerRun, log: Log, origin: PassOrigin
) -> Step:
    function = previous.function
    if function.name not in after.names:
        return Step(name, function, origin=origin, stopped="llc's output does not have the function any more")
    if function.name not in before.names or after.text(function.name) != before.text(function.name):
        written = after.function(function.name)
        function = replace(written, target=function.target, triple=function.triple, attributes=function.attributes)
    dumps = [each.text for each in recorded_snapshots(run, log, function.name)] if name == REWRITER else []
    if len(dumps) > 1:
        previous = replace(previous, function=_with_slots(previous.function, dumps[-2]))
        function = _with_slots(function, dumps[-1])
    return infer_step(previous, Step(name, function, origin=origin))


def _printed(run: CompilerRun) -> str:
    """Return what llc printed, without the dumps that mirviz asked for."""
    return _NAMED_DUMP.sub("", files.decode(run.log[:]))


def _newly_printed(earlier: str, run: CompilerRun) -> str:
    """Each run repeats the one before with one more pass, so the lines that are new are that pass's."""
    seen, new = Counter(earlier.splitlines()), []
    for line in _printed(run).splitlines():
        seen[line] -= 1
        if seen[line] < 0:
            new.append(line)
    return "\n".join(new)


def _with_messages(step: Step, text: str, is_unattributed: bool, debug: DebugInfo) -> Step:
    messages = read_messages(text, step.function.name, is_unattributed)
    return replace(step, messages=located_messages(messages, step.function, debug)) if messages else step


def _with_slots(function: Function, dump: str) -> Function:
    """A .mir file has no slot indexes; a dump of the same code has them in the same order."""
    dumped = DumpReader(function.name, function.target.name).read(dump).blocks
    if [len(block.ids) for block in dumped] != [len(block.ids) for block in function.blocks]:
        return function
    pairs = zip(function.blocks, dumped, strict=True)
    return replace(function, blocks=tuple(replace(own, slot=other.slot, slots=other.slots) for own, other in pairs))


def _moved(problem: Problem, dumped: Function, own: Function) -> Problem:
    """llc numbers the blocks of its input anew, in the same order."""
    numbers = {theirs.number: ours.number for theirs, ours in zip(dumped.blocks, own.blocks, strict=False)}
    if problem.at is None or problem.at.block not in numbers:
        return replace(problem, at=None)
    return replace(problem, at=At(numbers[problem.at.block], problem.at.position))
