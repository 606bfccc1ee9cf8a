"""Remove instructions whose results nothing needs.

    %2 = SUBSWri %0, 7, 0, implicit-def $nzcv    =>    gone, once no select or branch reads $nzcv

Mark and sweep: stores, calls, branches and the like are needed, and so is whatever defines a register that a needed
instruction reads. All else is dead, cycles included.
"""

from collections import defaultdict
from dataclasses import replace

from mirviz.analysis.defs_uses import values
from mirviz.analysis.flow import flow
from mirviz.analysis.last_writes import LastWrites, storage
from mirviz.mir import At, Function, Site
from mirviz.passes.edit import Outcome
from mirviz.passes.ssa.computations import is_anchored
from mirviz.passes.ssa.merge_registers import MergingEdit
from mirviz.semantics.control import departures
from mirviz.semantics.conventions import callee_saved
from mirviz.semantics.effects import effects
from mirviz.semantics.reserved import maybe_reserved
from mirviz.timeline.step import EventKind


def eliminate_dead(function: Function) -> Outcome:
    edit, needed_code, target = MergingEdit(function), _NeededInstructions(function), function.target
    sites = [site for site in function.sites() if not site.instruction.is_debug]
    reserved = maybe_reserved(function) - target.constant
    kept = [(site, because) for site in sites if (because := _why_kept(site, function, reserved))]
    needed_code.mark([site for site, _ in kept])

    for site in sites:
        if site.id not in needed_code.marked:
            edit.remove(site, *_why_dead(site, function))
    for site, because in kept:
        results = site.instruction.defs[: site.instruction.result_count]
        unread = all(result.is_virtual and result.name not in values(function).uses for result in results)
        if results and unread and not effects(site.instruction, target).calls:
            edit.leave(site, f"nothing reads {' or '.join(result.name for result in results)}, but {because}")
    # The flags are no longer live into a block once the compare that set them is gone.
    flags = target.flags_register or "$noreg"
    for block in function.blocks if len(needed_code.marked) < len(sites) else ():
        if flags in block.live_ins and not needed_code.on_entry[block.number] & target.units(flags):
            edit.set_block(replace(block, live_ins=tuple(name for name in block.live_ins if name != flags)))
    return edit.finish()


def _why_kept(site: Site, function: Function, reserved: frozenset[str]) -> str | None:
    """Return why an instruction is needed whether or not its results are read."""
    instruction, target = site.instruction, function.target
    does = effects(instruction, target)
    if not target.opcode(instruction.opcode).known:
        if function.is_exercise:
            return "an exercise keeps the instructions that it was written with"
        return f"mirviz does not know what {instruction.opcode} does"
    if does.stores or does.calls:
        return "it may write memory"
    if does.pinned and does.loads:
        return (
            "the load is volatile or atomic" if instruction.memory else "a load with no memory operand may be volatile"
        )
    if does.pinned and target.opcode(instruction.opcode).fp_exception and "nofpexcept" not in instruction.flags:
        return "it may raise a floating-point exception"
    if does.pinned or not instruction.defs:
        return "it has side effects"
    if is_anchored(site, function.by_number[site.at.block].bundled):
        return "it is part of a bundle or of the frame's set-up"
    for result in instruction.defs:
        if result.is_physical and (result.name in reserved or result.name not in target.registers):
            return f"it writes {result.name}"
    return None


def _why_dead(site: Site, function: Function) -> tuple[str, EventKind, list[Site]]:
    results = list(dict.fromkeys(result.name for result in site.instruction.defs))
    readers = [use for name in results if name.startswith("%") for use in values(function).uses.get(name, ())]
    names = " or ".join([name for name in results if name not in function.target.constant] or results)
    kind = EventKind.PHI_REMOVED if site.instruction.is_phi else EventKind.REMOVED
    return (f"only dead instructions read {names}" if readers else f"nothing needs {names}"), kind, readers


class _NeededInstructions:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._writers = LastWrites(function)
        self._predecessors = flow(function).predecessors
        self.marked: set[int] = set()
        #: The units that are needed at the start of each block.
        self.on_entry: dict[int, int] = defaultdict(int)
        self._sites: list[Site] = []
        self._reads: list[tuple[int, At]] = []

    def mark(self, roots: list[Site]) -> None:
        function, target = self._function, self._function.target
        self._sites += roots
        # No operand says that the caller needs its callee-saved registers, or a landing pad its live-ins.
        saved = target.units_of(callee_saved(function))
        for block in function.blocks:
            live_ins = (name for name in block.live_in_registers if name != target.flags_register)
            self._reads.append((target.units_of(live_ins), At(block.number, 0)))
            if not block.successors:
                self._reads.append((saved, self._writers.end(block.number)))
        needed: set[str] = set()
        while self._sites or self._reads:
            if self._reads:
                self._mark_writers(*self._reads.pop())
            elif (site := self._sites.pop()).id not in self.marked:
                self.marked.add(site.id)
                for use in site.instruction.operands:
                    if use.is_virtual and (not use.is_def or use.reads) and use.name not in needed:
                        needed.add(use.name)
                        self._sites += values(function).defs.get(use.name, ())
                self._reads.append((effects(site.instruction, target).reads, site.at))

    def _mark_writers(self, units: int, at: At) -> None:
        """Go back from a read of physical registers to the instructions that may have written them."""
        target = self._function.target
        while units and (writer := self._writers.in_block(storage(units), at)):
            self._sites.append(writer)
            does, at = effects(writer.instruction, target), writer.at
            written = target.units_of(result.name for result in writer.instruction.defs if result.is_physical)
            if not does.predicated:
                units &= ~(written if does.unknown_mask else written | does.clobbers)
        if units := units & ~self.on_entry[at.block]:
            self.on_entry[at.block] |= units
            for source in self._predecessors[at.block]:
                self._reads += ((units, At(source, point)) for point in departures(self._function, source, at.block))
