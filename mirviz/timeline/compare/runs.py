"""Compare two runs on one function: line up their passes, and find the first after which the code differs.

Where no step differs the assembly still may, so that is compared last. Runs often part and meet again, so the lasting
difference is found too: the first one after which they never agree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function
from mirviz.timeline.allocators import LLVM_ALLOCATORS
from mirviz.timeline.compare.assembly import AlignedLines, AssemblyFile, LinePair, aligned_assembly, assembly_diff
from mirviz.timeline.compare.diff import BlockDiff, FunctionDiff, RowKind, function_diff
from mirviz.timeline.infer.header_diff import EntryDiff, header_diff
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.infer.match_instructions import match_functions
from mirviz.timeline.infer.match_ir import with_matched_ids
from mirviz.timeline.infer.next_step import carry_ids
from mirviz.timeline.infer.subsequences import longest_common
from mirviz.timeline.ir_steps import after_ir, ir_step_count
from mirviz.timeline.step import INPUT, EventKind, Step
from mirviz.timeline.step_names import current_name

# A log that lacks more passes than this in a row, each changing the code, was told not to print them.
_MOST_MISSING_PASSES = 2
_PRINTER = "asm-printer"

#: Gives the assembly of both whole modules, if both have some. It may run the compilers.
Modules = Callable[[], tuple[AssemblyFile, AssemblyFile] | None]


@dataclass(frozen=True)
class Difference:
    """The first pass after which two runs differ, and what differs there."""

    #: The pass at which the runs part.
    name: str
    #: The two steps to show side by side.
    a: int
    b: int
    #: The blocks and the header entries that differ. `before` is A's side and `after` is B's.
    blocks: tuple[BlockDiff, ...] = ()
    entries: tuple[EntryDiff, ...] = ()
    #: "A" or "B", if the other run lacks the pass.
    only_in: str | None = None
    notes: tuple[str, ...] = ()
    #: The lines of assembly that differ, where no step does.
    assembly: tuple[LinePair, ...] = ()


class Comparison:
    """Two runs of one function, A and B, with their passes lined up."""

    def __init__(
        self, a: Sequence[Step], b: Sequence[Step], modules: Modules = lambda: None, functions: Sequence[str] = ()
    ) -> None:
        """With `functions`, the names of all that the modules define, what belongs to none is compared too."""
        self.a, self.b = a, b
        self._modules, self._functions = modules, functions
        self._differing: dict[tuple[Function, Function], FunctionDiff] = {}

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The indexes of the steps that are the same pass. An input is paired with the step that it resumes from."""
        i, j = ir_step_count(self.a), ir_step_count(self.b)
        if bool(i) != bool(j):
            return [(i + x, j + y) for x, y in Comparison(self.a[i:], self.b[j:]).pairs]
        a, b = [_comparable_name(step) for step in self.a], [_comparable_name(step) for step in self.b]
        pairs = longest_common(a, b)
        if not pairs or (a[0] == INPUT) == (b[0] == INPUT):
            return pairs
        if a[0] == INPUT:
            i, j = 0, _resumed_from(self.b, self.a, [(j, i) for i, j in pairs], lambda j: self.differing(0, j))
        else:
            i, j = _resumed_from(self.a, self.b, pairs, lambda i: self.differing(i, 0)), 0
        if min(i, j) < 0:
            return pairs
        return [(i, j), *((i + 1 + x, j + 1 + y) for x, y in longest_common(a[i + 1 :], b[j + 1 :]))]

    def rows(self) -> Iterator[tuple[int | None, int | None]]:
        """Yield both pass lists as one. A pass that only one run has is beside None."""
        i = j = 0
        for next_i, next_j in [*self.pairs, (len(self.a), len(self.b))]:
            yield from ((each, None) for each in range(i, next_i))
            yield from ((None, each) for each in range(j, next_j))
            if next_i < len(self.a):
                yield next_i, next_j
            i, j = next_i + 1, next_j + 1

    def differing(self, i: int, j: int) -> FunctionDiff:
        """Return what differs between two steps in more than flags, classes and numbering."""
        key = self.a[i].function, self.b[j].function
        if key not in self._differing:
            found = FunctionDiff() if _are_identical(*key) else diff_across_runs(*key)
            self._differing[key] = FunctionDiff(tuple(filter(self._is_real_change, found.blocks)), found.entries)
        return self._differing[key]

    def _is_real_change(self, block: BlockDiff) -> bool:
        if block.block_changed or not self._ignores_debug:
            return block.changed
        sites = (row.before or row.after for row in block.rows if row.kind is not RowKind.SAME)
        return any(site and not site.instruction.is_debug for site in sites)

    @cached_property
    def _ignores_debug(self) -> bool:
        """With -g on one side only, the question is whether it changes the code."""
        a, b = (any(line.is_debug for line in run[0].function.instructions()) for run in (self.a, self.b))
        return a != b

    @cached_property
    def first_difference(self) -> Difference | None:
        return self._first_differing_step() or self._in_assembly()

    @cached_property
    def lasting_difference(self) -> Difference | None:
        """The first difference after the runs last agree. None if they end alike, as when the assembly is the same."""
        if not self.first_difference or self.same_assembly:
            return None
        start = next((k for k in reversed(range(len(self.pairs))) if self._agree(*self.pairs[k])), 0)
        return self._first_differing_step(start) or self._in_assembly()

    def _agree(self, i: int, j: int) -> bool:
        a, b = self.a[i], self.b[j]
        # Other opcodes settle it without the cost of matching the two functions.
        if bool(a.stopped) != bool(b.stopped) or _opcodes(a.function) != _opcodes(b.function):
            return False
        return not self.differing(i, j)

    @cached_property
    def assembly_rows(self) -> list[AlignedLines] | None:
        """Both sides' assembly, line by line: the function's own, or else the data that differs. None without any."""
        if self._assembly is None:
            return None
        own = [
            AssemblyFile(run[-1].assembly or "", False).of_function(run[-1].function.name) for run in (self.a, self.b)
        ]
        rows = aligned_assembly(*own) if all(own) else []
        return (
            rows if any(row.differs for row in rows) else [*rows, *(AlignedLines(x, True) for x in self._assembly[0])]
        )

    def _in_assembly(self) -> Difference | None:
        lines, note = self._assembly or ((), "")
        if not lines:
            return None
        i, j = len(self.a) - 1, len(self.b) - 1
        if self._unshared_ending:
            note = "The runs agree as far as both show their passes, but the assembly differs."
        name = self.a[i].name if self.a[i].name.endswith(_PRINTER) else _PRINTER
        return Difference(name, i, j, notes=(note,), assembly=tuple(lines))

    @property
    def same_assembly(self) -> bool | None:
        """None unless both runs end in assembly."""
        return None if self._assembly is None else not self._assembly[0]

    @cached_property
    def _assembly(self) -> tuple[list[LinePair], str] | None:
        """The lines that differ, and a sentence that says what was compared."""
        a, b = self.a[-1], self.b[-1]
        names = a.function.name, b.function.name

        def compared(files: tuple[AssemblyFile, AssemblyFile], names: tuple[str, str]) -> list[LinePair]:
            return assembly_diff(files[0].of_function(names[0]), files[1].of_function(names[1]))

        if a.stopped or b.stopped:
            return None
        own = (AssemblyFile(a.assembly, False), AssemblyFile(b.assembly, False)) if a.assembly and b.assembly else None
        if own and (lines := compared(own, names)):
            return lines, "No step differs, but the assembly does."
        if not (modules := self._modules()):
            return ([], "The data that the assembly names is not compared.") if own else None
        if lines := compared(modules, names):
            return lines, "No step differs, but the function's section or the data that it names does."
        others = (name for name in self._functions if name != names[0])
        if not self._functions or any(compared(modules, (name, name)) for name in others):
            return [], ""
        lines = assembly_diff(modules[0].of_module(names[0]), modules[1].of_module(names[1]))
        return lines, "Every function is the same, but the assembly differs outside them." * bool(lines)

    def _first_differing_step(self, start: int = 0) -> Difference | None:
        """Search from the pair of steps with the index `start`."""
        pairs = self.pairs[start:] or [(len(self.a) - 1, len(self.b) - 1)]
        agreed: tuple[int, int] | None = None
        for i, j in pairs:
            unshared = self._unshared_passes(agreed, (i, j)) if agreed else []
            if unshared and self._complete and self.differing(i - 1, j - 1):
                return self._only_in(*unshared[0])
            stops = bool(self.a[i].stopped) != bool(self.b[j].stopped)
            if stops or self.differing(i, j):
                idle = not (stops or _changes_code(self.a, i) or _changes_code(self.b, j))
                if unshared and (idle or (len(unshared) <= _MOST_MISSING_PASSES and self.differing(i - 1, j - 1))):
                    return self._only_in(*unshared[0])
                notes = self._caveats(i, j, agreed, len(unshared))
                if idle:
                    return self._before_idle_pass(i, j, notes)
                return self._at(INPUT if self.b[j].name == INPUT else self.a[i].name, i, j, None, notes)
            agreed = i, j
        last = len(self.a) - 1, len(self.b) - 1
        unshared = self._unshared_passes(pairs[-1], (len(self.a), len(self.b)))
        ending = bool(self.a[-1].stopped) != bool(self.b[-1].stopped)
        if unshared and (ending or (not self._unshared_ending and self.differing(*last))):
            return self._only_in(*unshared[0])
        return None

    def _at(self, name: str, i: int, j: int, only_in: str | None, notes: tuple[str, ...]) -> Difference:
        found = self.differing(i, j)
        return Difference(name, i, j, found.blocks, found.entries, only_in, notes)

    def _only_in(self, side: str, i: int, j: int) -> Difference:
        notes = (f"Only {side} has this pass.", *_stops(self.a[i], self.b[j]))
        return self._at((self.a[i] if side == "A" else self.b[j]).name, i, j, side, notes)

    def _before_idle_pass(self, i: int, j: int, notes: tuple[str, ...]) -> Difference:
        """Blame the latest pass that changed either run, since they differ after a pass that changed neither."""
        x, y = (next(k for k in range(end, -1, -1) if _changes_code(run, k)) for run, end in ((self.a, i), (self.b, j)))
        side = "A" if i - x <= j - y else "B"
        shared = any(pair[0] == x if side == "A" else pair[1] == y for pair in self.pairs)
        return self._at((self.a[x] if side == "A" else self.b[y]).name, x, y, None if shared else side, notes)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know besides the first difference. A flag may be where the trouble began."""
        found = self.first_difference
        notes = ["Only one run has debug instructions, so they are ignored."] * self._ignores_debug
        if self.a[0].function.is_ir != self.b[0].function.is_ir:
            notes.append("Only one run shows its IR passes, so the comparison starts with the machine code.")
        for i, j in self.pairs[:1]:
            for side, other, own, resumed in (("A", "B", self.a[i], self.b[j]), ("B", "A", self.b[j], self.a[i])):
                if own.name == INPUT != resumed.name:
                    notes.append(f"{side} starts later, so its input is compared with {other} after {resumed.name}.")
        for i, j in self.pairs:
            if found and not found.assembly and (i >= found.a or j >= found.b):
                break
            if _code(self.a[i].function) != _code(self.b[j].function):
                what = "flags, classes, numbering, branch weights or spelling"
                notes.append(f"After {self.a[i].name} they differ in {what} only.")
                break
        if found:
            return (*found.notes, *notes, *["The assembly is the same."] * bool(self.same_assembly))
        if longer := self._unshared_ending:
            notes.append(f"Only {longer} goes on after {self.a[self.pairs[-1][0]].name}; the rest is not compared.")
        if self._assembly:
            notes += filter(None, self._assembly[1:])
        elif self.a[-1].origin or self.b[-1].origin:
            notes.append("The assembly is not compared, since a run does not end in any.")
        return tuple(notes)

    @cached_property
    def _complete(self) -> bool:
        """Whether both list every pass that ran. A saved log may show only some."""
        return all(step.origin is None or step.origin.command for step in (self.a[-1], self.b[-1]))

    @cached_property
    def _unshared_ending(self) -> str | None:
        """The side that goes on alone, where the other is a log that ends early."""
        unshared = self._unshared_passes(self.pairs[-1], (len(self.a), len(self.b))) if self.pairs else []
        return unshared[0][0] if len(unshared) > _MOST_MISSING_PASSES and not self._complete else None

    def _unshared_passes(self, start: tuple[int, int], end: tuple[int, int]) -> list[tuple[str, int, int]]:
        """Return the passes between two shared ones that only one run has and that change its code."""
        found = [("A", i, start[1]) for i in range(start[0] + 1, end[0]) if _changes_code(self.a, i)]
        return found + [("B", start[0], j) for j in range(start[1] + 1, end[1]) if _changes_code(self.b, j)]

    def _caveats(self, i: int, j: int, agreed: tuple[int, int] | None, unshared: int) -> tuple[str, ...]:
        a, b = self.a[i], self.b[j]
        notes = list(_stops(a, b))
        targets = a.function.target.name, b.function.target.name
        if targets[0] != targets[1]:
            notes.append(f"A is for {targets[0]} and B is for {targets[1]}.")
        if not self.pairs:
            notes.append("The runs have no pass in common, so their last steps are compared.")
        elif unshared > _MOST_MISSING_PASSES or (agreed is None and (i or j) and INPUT not in (a.name, b.name)):
            notes.append("Only one run shows the passes just before this one, so they may have parted in one of those.")
        if a.allocation and b.allocation and a.allocation.registers != b.allocation.registers and a.origin:
            notes.append("The allocator chose other registers, which first shows in this pass.")
        return tuple(notes)


def diff_across_runs(a: Function, b: Function) -> FunctionDiff:
    """Return the diff of two functions from different timelines. B's side gets new ids, so use `Site.at` there."""
    if a.is_ir or b.is_ir:
        return function_diff(a, with_matched_ids(a, b, False) if a.is_ir and b.is_ir else after_ir(b, a))
    return function_diff(a, carry_ids(match_functions(a, b))[0])


def _changes_code(run: Sequence[Step], index: int) -> bool:
    """Return whether a step made the code, changed it in more than flags and numbering, or failed."""
    step = run[index]
    return (
        not index
        or bool(step.stopped)
        or any(e.kind not in (EventKind.LEFT_ALONE, EventKind.ALLOCATED) for e in step.events)
    )


def _resumed_from(
    whole: Sequence[Step], resumed: Sequence[Step], pairs: Sequence[tuple[int, int]], differs: Callable[[int], object]
) -> int:
    """Return the index of the step of `whole` that the input of `resumed` stands for, or -1.

    Names alone do not tell, because a resumed run begins with analyses that the whole one ran at other places.
    """
    opcodes = _opcodes(resumed[0].function)
    candidates = (i for i in range(len(whole)) if _changes_code(whole, i) and _opcodes(whole[i].function) == opcodes)
    if (equal := next((i for i in candidates if not differs(i)), None)) is not None:
        return equal
    return next((i for i, j in pairs if resumed[j].events), pairs[-1][0]) - 1


def _opcodes(function: Function) -> list[str]:
    return [keys_of(line).opcode for line in function.instructions() if not line.is_debug]


def _comparable_name(step: Step) -> str:
    """Return the name by which passes are lined up: one for every selector, and another for an idle allocator."""
    name = current_name(step.name)
    if name in LLVM_ALLOCATORS and step.origin and step.origin.command and not (step.events or step.stopped):
        return f"idle {name}"
    return "isel" if name.endswith("-isel") and name != "finalize-isel" else name


def _are_identical(a: Function, b: Function) -> bool:
    """Return whether nothing differs even in numbering, which saves matching them."""
    if _code(a) != _code(b) or a.header.jump_tables != b.header.jump_tables:
        return False
    if any((x.attributes, x.bundled) != (y.attributes, y.bundled) for x, y in zip(a.blocks, b.blocks, strict=True)):
        return False
    return all(entry.kind is EventKind.JUMP_TABLE for entry in header_diff(a, b, dict))


def _code(function: Function) -> list[object]:
    return [(block.number, block.instructions, block.successors, block.weights) for block in function.blocks]


def _stops(a: Step, b: Step) -> Iterator[str]:
    return (f"{side} stops here: {step.stopped}" for side, step in (("A", a), ("B", b)) if step.stopped)
