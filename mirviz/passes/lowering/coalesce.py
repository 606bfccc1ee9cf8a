"""Give the two sides of a copy one name, unless they interfere, and drop the copy.

    %1 = COPY %0            =>
    %1 = ADD %1, 4                %0 = ADD %0, 4

Copies are tried from the most often run to the least, since joining one can block another. A copy from the low part of
a wider register is joined too: the narrow value becomes that part. A cheap constant is made again
rather than copied. Copies to and from physical registers are left to the allocator.
"""

from collections import Counter
from dataclasses import dataclass, field

from mirviz.analysis.defs_uses import values
from mirviz.analysis.frequency import frequencies
from mirviz.mir import Function, Instruction, Operand, Site
from mirviz.passes.compose_edits import compose_outcomes
from mirviz.passes.edit import Edit, Outcome
from mirviz.passes.lowering.emit import drop_from_debug_lines, leave_ssa
from mirviz.passes.lowering.interference import build_interference_graph
from mirviz.passes.lowering.preconditions import require_two_address_form
from mirviz.passes.lowering.remat import is_as_cheap_as_copy, remat_for_copy, remat_instruction
from mirviz.passes.lowering.returns_twice import live_at_second_return
from mirviz.semantics.copies import is_plain_copy
from mirviz.targets import Target
from mirviz.timeline.step import EventKind
from mirviz.wording import name_order

#: Joining must not leave a value with fewer registers to choose from than this, unless it had as few before.
_FEWEST_REGISTERS = 6


def coalesce(function: Function) -> Outcome:
    require_two_address_form(function)
    first = _rematerialise_constants(function)
    return compose_outcomes(function, [first, _join_copies(first.function)])


def _join_copies(function: Function) -> Outcome:
    edit, webs, runs = Edit(function), _JoinedValues(function), frequencies(function)
    copies = [site for site in function.sites() if site.instruction.is_copy]
    for site in sorted(copies, key=lambda site: -runs[site.at.block]):
        result, source = site.instruction.operands[:2]
        if obstacle := webs.join(site.instruction):
            edit.leave(site, f"not joined: {obstacle}")
        else:
            edit.remove(
                site, f"{result.name} and {source.name} do not interfere: they share a register", EventKind.COALESCED
            )
    for site in function.sites():
        if not edit.is_removed(site):
            _rename(edit, webs, site)
    for name, web in webs.of.items():
        if name != web.name:
            edit.lineage[name] = (web.name,)
        elif web.register_class:
            edit.set_class(name, web.register_class)
    leave_ssa(edit)
    return edit.finish()


@dataclass(eq=False)
class _Web:
    """Values that have been joined, each with the part of the register that it is."""

    name: str
    register_class: str | None
    parts: dict[str, str | None]
    neighbours: set[str] = field(repr=False)


class _JoinedValues:
    def __init__(self, function: Function) -> None:
        self.target = function.target
        self.graph = build_interference_graph(function, lambda copy: _copies_low_part(copy, self.target))
        self.needed_twice = set().union(*live_at_second_return(function).values())
        self.of = {
            name: _Web(name, function.classes.get(name), {name: None}, set(neighbours))
            for name, neighbours in self.graph.items()
        }

    def part(self, operand: Operand) -> str | None:
        return self.target.compose(self.of[operand.name].parts[operand.name], operand.subregister)

    def join(self, copy: Instruction) -> str | None:
        """Join the two sides, or say why not."""
        result, source = copy.operands[:2]
        if fixed := next((side for side in (result, source) if side.is_physical), None):
            return f"{fixed.name} is a physical register; the allocator will try to put the other side there"
        if not is_plain_copy(copy):
            return "it has implicit operands" if source.reads else f"{source.name} has no value here"
        if not _copies_low_part(copy, self.target):
            return "only the lowest part of a register is joined with a value of its own"
        (narrow, inner), (wide, outer) = sorted(
            ((self.of[side.name], self.part(side)) for side in (result, source)), key=lambda side: bool(side[1])
        )
        if (inner and inner != outer) or (narrow is wide and inner != outer):
            return f"{result.value} and {source.value} are different parts of wider registers"
        if narrow is wide:
            return None
        if kept := next((side.name for side in (result, source) if side.name in self.needed_twice), None):
            return f"{kept} is live across a call that may return twice, as setjmp does, and must stay as it is"
        if pair := self._interfering_pair(narrow, wide):
            others = "" if set(pair) == {result.name, source.name} else ", and earlier joins tie them to this copy"
            return f"{pair[0]} and {pair[1]} interfere (one is written while the other is live){others}"
        index = None if inner == outer else outer
        shared = self._shared_class(wide.register_class, narrow.register_class, index)
        if shared is None and (wide.register_class or narrow.register_class or index):
            return f"too few registers, or none, suit both {narrow.register_class} and {wide.register_class}"
        self._merge(narrow, wide, index, shared)
        return None

    def _interfering_pair(self, a: _Web, b: _Web) -> tuple[str, str] | None:
        small, large = sorted((a, b), key=lambda web: len(web.parts))
        value = next((value for value in small.parts if value in large.neighbours), None)
        return (value, min(self.graph[value] & large.parts.keys())) if value else None

    def _shared_class(self, wide: str | None, narrow: str | None, index: str | None) -> str | None:
        if not wide or not narrow:
            return None
        target = self.target
        shared = target.matching_superclass(wide, narrow, index) if index else target.common_subclass(wide, narrow)
        fewest = min(_FEWEST_REGISTERS, *(len(target.allocation_order(name)) for name in (wide, narrow)))
        return shared if shared and len(target.allocation_order(shared)) >= fewest else None

    def _merge(self, narrow: _Web, wide: _Web, index: str | None, shared: str | None) -> None:
        name = wide.name if index else min(wide.name, narrow.name, key=name_order)
        if index:
            narrow.parts = {value: self.target.compose(index, part) for value, part in narrow.parts.items()}
        small, large = sorted((narrow, wide), key=lambda web: len(web.parts))
        large.name, large.register_class = name, shared
        large.parts |= small.parts
        large.neighbours |= small.neighbours
        self.of.update(dict.fromkeys(small.parts, large))


def _copies_low_part(copy: Instruction, target: Target) -> bool:
    """Return whether both sides start at bit 0. Joined values then line up, and a copy between them does nothing."""
    parts = (target.bits(side.subregister) for side in copy.operands[:2] if side.subregister)
    return all(bits and bits.start == 0 for bits in parts)


def _rename(edit: Edit, webs: _JoinedValues, site: Site) -> None:
    texts, renamed = {}, {}
    for index, operand in enumerate(site.instruction.operands):
        web = webs.of.get(operand.name)
        if web is None or len(web.parts) == 1:
            continue
        part = webs.part(operand)
        spelled = web.register_class if operand.is_def or operand.register_class else ""
        # No other part of the register is live at a whole def of one of its values, or they would have interfered.
        undef = {"undef"} if part and operand.is_def and not operand.subregister else set()
        texts[index] = operand.respell(web.name, subregister=part, register_class=spelled, add=undef, drop={"killed"})
        if web.name != operand.name:
            renamed[operand.name] = web.name
    because = ", and ".join(f"{new} for {old}" for old, new in renamed.items())
    edit.replace(site, site.instruction.with_operands(texts), because and f"now has {because}")


def _rematerialise_constants(function: Function) -> Outcome:
    edit, named = Edit(function), values(function)
    readers = Counter({value: len(sites) for value, sites in named.uses.items()})
    constants = {
        value: line
        for value in named.defs
        if value[0] == "%"
        and (line := remat_instruction(function, value))
        and is_as_cheap_as_copy(line, function.target)
    }
    #: Constants that are still copies, each of a constant that has no other reader. Joining will see to those.
    copied_from: dict[str, str] = {}
    work = list(constants)
    for value in work:
        for site in named.uses.get(value, ()):
            if not is_plain_copy(site.instruction) or site.instruction.operands[1].subregister:
                continue
            result = site.instruction.operands[0]
            if not (line := remat_for_copy(edit, constants[value], result)):
                continue
            if result.is_virtual and not result.reads and named.only_def(result.name):
                constants[result.name] = line
                work.append(result.name)
            if result.is_virtual and len(named.uses[value]) == 1 and named.defs[value][0].at.block == site.at.block:
                copied_from[result.name] = value
                continue
            edit.replace(site, line, f"{value} is a constant: making it again is as cheap as copying it")
            readers[value] -= 1
        unread = value if value in named.uses and not readers[value] else None
        while unread:
            edit.remove(named.defs[unread][0], f"every reader of {unread} now makes the constant itself")
            drop_from_debug_lines(edit, unread)
            unread = copied_from.get(unread)
    return edit.finish()
