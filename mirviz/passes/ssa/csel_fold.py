"""Fold a select whose two arms hold the same value.

%1 = COPY %0
%2 = CSELXr %0, %1, 1, implicit $nzcv    =>    %2 = COPY %1
"""

import re
from dataclasses import replace
from itertools import islice, product

from mirviz.analysis.defs_uses import values
from mirviz.analysis.value_origins import ValueOrigin, ValueOrigins
from mirviz.mir import At, Function, Operand, Site
from mirviz.mir.analyses import per_function
from mirviz.passes.edit import Edit, Outcome
from mirviz.passes.ssa.computations import is_anchored
from mirviz.semantics.effects import effects
from mirviz.targets import Select, Target
from mirviz.timeline.step import EventKind

_TRAIL_SHOWN = 4
_Obstacle = tuple[str, list[Site]]


def fold_selects(function: Function) -> Outcome:
    edit = Edit(function)
    origins = ValueOrigins(function)
    for site in function.sites():
        select, operands = function.target.selects.get(site.instruction.opcode), site.instruction.operands
        indexes = (select.result, select.if_true, select.if_false) if select else ()
        if not select or not all(0 <= index < len(operands) and operands[index].is_register for index in indexes):
            continue
        result, if_true, if_false = (operands[index] for index in indexes)
        a, b = origins.of(if_true, site.at), origins.of(if_false, site.at)
        # A register that both arms passed through explains more than their origins, which may be long overwritten.
        trails = (islice(origins.trail(arm, site.at), _TRAIL_SHOWN) for arm in (if_true, if_false))
        shared = ((x, y) for x, y in product(*trails) if str(x) == str(y) and (x == y) == (a == b))
        one, other = next(shared, (a, b))
        if a != b:
            edit.leave(site, *_why_different(one, other, function.target))
        elif obstacle := _why_not_a_copy(site, select, function, origins):
            edit.leave(site, f"both arms hold {one}, but {obstacle[0]}", obstacle[1])
        else:
            copy = site.instruction.rebuilt([_untied(result)], "COPY", [_untied(if_false)])
            through = (
                "" if if_true.value == if_false.value else f" ({if_true.value} and {if_false.value}, through copies)"
            )
            because = f"both arms hold {one}{through}, so the condition does not matter"
            edit.replace(site, copy, because, EventKind.CSEL_FOLDED, _defining_sites(a))
            origins.made_copies[site.id] = if_false
    return edit.finish()


def _untied(operand: Operand) -> str:
    return replace(operand, tied_to=None).respell()


def _defining_sites(*origins: ValueOrigin) -> list[Site]:
    return list({o.write.culprit.id: o.write.culprit for o in origins if o.write and o.write.culprit}.values())


def _why_different(a: ValueOrigin, b: ValueOrigin, target: Target) -> _Obstacle:
    definers = _defining_sites(a, b)
    if a.undefined or b.undefined:
        return f"the arm {a if a.undefined else b} is undefined", definers
    if a.write == b.write and target.widest(a.register) == target.widest(b.register):
        return f"its arms hold different parts of one register, {a} and {b}", definers
    if (a.register, a.subregister) == (b.register, b.subregister):
        if not definers:
            return f"its arms read {a} too many blocks apart to be sure that it is unchanged", definers
        culprit = max(definers, key=lambda site: site.at)
        written = [operand.name for operand in culprit.instruction.defs if target.overlap(operand.name, a.register)]
        if effects(culprit.instruction, target).calls:
            how = "overwritten by the call"
        elif written and not any(name == a.register or name in target.superregisters(a.register) for name in written):
            how = f"changed by the write to {written[0]}"
        else:
            how = "redefined"
        return f"both arms come from {a}, but it is {how} at {culprit.at}", definers
    if a.write and a.write.site and a.write == b.write:
        return f"{a} and {b} are two results of the {definers[0].instruction.opcode} at {definers[0].at}", definers
    if len(definers) == 2 and _look_alike(definers[0], definers[1], target):
        return f"{a} and {b} come from two instructions; machine-cse may show them to be one value", definers
    return f"its arms hold different values, {a} and {b}", definers


def _look_alike(a: Site, b: Site, target: Target) -> bool:
    def shape(site: Site) -> list[str]:
        return [site.instruction.opcode, *(op.name for op in site.instruction.operands if not op.is_def)]

    return shape(a) == shape(b) and len(shape(a)) > 1 and effects(a.instruction, target).removable


def _why_not_a_copy(site: Site, select: Select, function: Function, origins: ValueOrigins) -> _Obstacle | None:
    """Return what a select of one value does that a COPY would not."""
    instruction, target = site.instruction, function.target
    result = instruction.operands[select.result]
    if not select.plain:
        return f"{instruction.opcode} {select.changes} its second arm", []
    if is_anchored(site, function.by_number[site.at.block].bundled):
        return "it is part of a bundle, or marked", []
    if result.subregister or len(instruction.defs) != 1:
        return f"its {select.width} bits are written as part of a wider register", []
    zeroes = f"it also zeroes what lies above its {select.width} bits"
    if reader := _zero_extended_registers(function).get(result.name):
        return f"{zeroes}, and the SUBREG_TO_REG at {reader.at} relies on that", [reader]
    merges = re.fullmatch(target.quirks.code.merging_selects, instruction.opcode)
    if result.is_physical and not merges:
        wider = target.superregisters(result.name)
        for reader in origins.writers.readers(result.name, At(site.at.block, site.at.position + 1)) if wider else ():
            if whole := next((use.name for use in reader.instruction.uses if use.name in wider and use.reads), None):
                return f"{zeroes}, and {reader.at} reads all of {whole}", [reader]
    return None


@per_function
def _zero_extended_registers(function: Function) -> dict[str, Site]:
    """Return the registers that reach a SUBREG_TO_REG, also through copies and PHIs, which may be coalesced away."""
    work = [(site, site) for site in function.sites() if site.instruction.opcode == "SUBREG_TO_REG"]
    found: dict[str, Site] = {}
    while work:
        site, reader = work.pop()
        for use in site.instruction.uses:
            if use.name not in found:
                found[use.name] = reader
                defs = values(function).defs.get(use.name, ())
                work += ((made, reader) for made in defs if made.instruction.is_copy or made.instruction.is_phi)
    return found
