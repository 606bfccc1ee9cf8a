"""Remove an instruction when one that dominates it has computed the same thing.

    %2 = ADDWrr %0, %1
    %3 = COPY %0
    %4 = ADDWrr %3, %1    =>    every use of %4 reads %2

A walk down the dominator tree keeps a table of what has been computed on the way. A match is used only if the memory
and physical registers that it read, and the physical registers that it wrote, are still as they were.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from mirviz.analysis.dominance import runs_before
from mirviz.analysis.flow import flow
from mirviz.analysis.last_writes import Write, storage
from mirviz.mir import Function, Operand, Site
from mirviz.passes.edit import Outcome
from mirviz.passes.ssa.computations import Computations
from mirviz.passes.ssa.merge_registers import MergingEdit, require_ssa
from mirviz.semantics.copies import is_copy_like


def eliminate_common(function: Function) -> Outcome:
    require_ssa(function, "machine-cse")
    edit = MergingEdit(function)
    computations = Computations(edit)
    physical = _PhysicalRegisters(edit, computations)
    available: dict[Hashable, list[Site]] = defaultdict(list)
    shape = flow(function)
    for site in _in_dominator_order(function):
        physical.note_kills(site)
        # Copies are seen through, and left for the coalescer.
        if is_copy_like(site.instruction) or not computations.is_pure(site):
            continue
        matches = available[computations.key(site)]
        while matches and not shape.dominates(matches[-1].at.block, site.at.block):
            matches.pop()
        if earlier := next((match for match in reversed(matches) if runs_before(function, match.at, site.at)), None):
            same = f"{earlier.instruction.opcode} in bb.{earlier.at.block} has computed the same"
            obstacle = physical.obstacle(site, earlier) or computations.class_conflict(site, earlier)
            if not obstacle:
                results = filter(None, (computations.merge(site, earlier), *physical.reuse(site, earlier)))
                edit.remove(site, f"{same}, so {' and '.join(results) or 'it adds nothing'}", related=[earlier])
                continue
            edit.leave(site, f"{same}, but {obstacle}", [earlier])
        matches.append(site)
    return edit.finish()


def _in_dominator_order(function: Function) -> Iterator[Site]:
    shape = flow(function)
    work = [shape.entry]
    while work:
        block = function.by_number[work.pop()]
        work += reversed(shape.dominated[block.number])
        yield from block.sites()


class _PhysicalRegisters:
    """Checks that an earlier instruction's physical inputs and results are unchanged, and extends their lives."""

    def __init__(self, edit: MergingEdit, computations: Computations) -> None:
        self._edit = edit
        self._target = edit.function.target
        self._computations = computations
        self._predecessors = flow(edit.function).predecessors
        self._kills: dict[int, dict[str, Site]] = defaultdict(dict)
        #: For a removed instruction whose physical results were live, the one that now supplies them.
        self._suppliers: dict[int, Site] = {}

    def note_kills(self, site: Site) -> None:
        for operand in site.instruction.uses:
            if operand.is_physical and "killed" in operand.flags:
                self._kills[site.at.block][operand.name] = site

    def obstacle(self, site: Site, earlier: Site) -> str | None:
        writers = self._computations.writers
        if inputs := self._computations.inputs(site):
            write = writers.last(inputs, site.at)
            if self._supplied(write) != self._supplied(writers.last(inputs, earlier.at)):
                return self._computations.why_changed(site, write)
        for result in self._live_results(site):
            write = writers.last(storage(self._target.written_units(result.name)), site.at)
            if self._supplied(write).at != earlier.at:
                return f"its {result.name} is still needed here and is overwritten in between"
            next_block = self._predecessors[site.at.block] == [write.at.block]
            if write.at.block != site.at.block and not (next_block and result.name == self._target.flags_register):
                return f"its {result.name} would have to stay live across blocks"
        return None

    def _supplied(self, write: Write) -> Write:
        supplier = self._suppliers.get(write.site.id) if write.site else None
        return Write(supplier.at, supplier) if supplier else write

    def _live_results(self, site: Site) -> list[Operand]:
        return [op for op in site.instruction.defs if op.is_physical and not self._computations.is_unread(op, site)]

    def reuse(self, site: Site, earlier: Site) -> Iterator[str]:
        live = self._live_results(site)
        for result in live:
            source = self._computations.writers.last(storage(self._target.written_units(result.name)), site.at).at.block
            self._drop_flag(earlier, "dead", result.name)
            for kill in (*self._kills[source].values(), *self._kills[site.at.block].values()):
                if kill.at.block != earlier.at.block or kill.at > earlier.at:
                    self._drop_flag(kill, "killed", result.name)
            block = self._edit.block(site.at.block)
            if source != block.number and result.name not in block.live_in_registers:
                self._edit.set_block(replace(block, live_ins=(*block.live_ins, result.name)))
            yield f"its {result.name} still holds"
        if live and len(live) == sum(
            op.is_physical and op.name not in self._target.constant for op in site.instruction.defs
        ):
            self._suppliers[site.id] = earlier

    def _drop_flag(self, site: Site, flag: str, register: str) -> None:
        if not self._edit.is_removed(site):
            texts = {
                index: operand.respell(drop={flag})
                for index, operand in enumerate(self._edit[site].operands)
                if flag in operand.flags and operand.is_physical and self._target.overlap(operand.name, register)
            }
            self._edit.replace(site, self._edit[site].with_operands(texts), None)
