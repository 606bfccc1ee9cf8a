"""Put each value's physical register in its place, and drop the copies that then do nothing.

    undef %1.sub_32 = MOVi32imm 7    =>    $w8 = MOVi32imm 7, implicit-def $x8

What liveness knew must now be written down: each block lists the registers that it receives, and an instruction that
sets part of a register says what becomes of the whole. `killed` flags go, since two values may share a register.
"""

from collections.abc import Mapping
from dataclasses import replace

from mirviz.analysis.liveness import Live, liveness
from mirviz.mir import Function, Instruction, Site
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import leave_ssa, update_property
from mirviz.regalloc.common.frame import Frame, pushes_arguments
from mirviz.targets import Target
from mirviz.timeline.step import EventKind


def rewrite(function: Function, registers: Mapping[str, str]) -> Outcome:
    edit, live_sets = Edit(function), liveness(function)
    for block in function.blocks:
        received = sorted(registers[value] for value in live_sets.live_in(block.number).values)
        edit.set_block(replace(block, live_ins=tuple(dict.fromkeys((*block.live_ins, *received)))))
        for site, live in live_sets.backwards(block.number):
            if site.instruction.is_debug:
                _rewrite_debug_line(edit, site, live, registers)
            elif site.instruction.opcode.startswith("LIFETIME_"):
                edit.remove(site, "the passes after allocation do not know this marker")
            else:
                _rewrite(edit, site, registers)
    edit.lineage |= {value: (register,) for value, register in registers.items()}
    edit.lineage |= {value: () for value in function.header.live_ins.values() if value and value not in registers}
    if "registers" in edit.header.values:
        edit.header = edit.header.with_value("registers", [])
    if pushes_arguments(function):
        # MIR does not record that calls push, so llc would leave the stack unbalanced unless the frame is said to vary.
        frame = Frame(function)
        frame.add("variable-sized", alignment=1)
        edit.header = edit.header.with_value("stack", frame.entries)
    leave_ssa(edit)
    update_property(edit, "noPhis", True)
    update_property(edit, "noVRegs", True)
    return edit.finish()


def _rewrite(edit: Edit, site: Site, registers: Mapping[str, str]) -> None:
    assigned = {op.name: registers[op.name] for op in site.instruction.operands if op.is_virtual}
    line = _physical(site, registers, edit.function.target)
    because = ", ".join(f"{value} is in {register}" for value, register in assigned.items())
    if not (assigned and line.is_copy and line.operands[0].name == line.operands[1].name):
        edit.replace(site, line, because, EventKind.ASSIGNED)
    elif len(line.operands) == 2 and line.operands[1].reads:
        edit.remove(site, f"both sides are {line.operands[0].name}, so the copy does nothing", EventKind.COALESCED)
    else:
        marker = line.rebuilt([line.operands[0].text], "KILL", [operand.text for operand in line.operands[1:]])
        edit.replace(site, marker, f"{because}: nothing moves, and KILL only marks the def", EventKind.COALESCED)


def _physical(site: Site, registers: Mapping[str, str], target: Target) -> Instruction:
    line = site.instruction
    texts, wholes = [], []
    for operand in line.operands:
        if not operand.is_virtual:
            texts.append(operand.respell(drop={"killed"}) if "killed" in operand.flags else operand.text)
            continue
        whole, stale = registers[operand.name], {"killed"}
        part = target.subregister(whole, operand.subregister)
        if part is None:
            raise Refusal(f"{operand.name} is in {whole}, which has no part {operand.subregister}", site)
        if operand.subregister and operand.is_def:
            wholes += [f"implicit {whole}"] * operand.reads + [f"implicit-def {whole}"]
            stale |= {"undef", "dead"}
        texts.append(operand.respell(part, subregister="", register_class="", drop=stale))
    if texts == [operand.text for operand in line.operands]:
        return line
    return line.rebuilt(texts[: line.result_count], line.opcode, [*texts[line.result_count :], *dict.fromkeys(wholes)])


def _rewrite_debug_line(edit: Edit, site: Site, live: Live, registers: Mapping[str, str]) -> None:
    """Rewrite a debug line. A value that is no longer live gets `$noreg`, since another may have its register."""
    target = edit.function.target
    texts = {
        index: (operand.name in live and target.subregister(registers[operand.name], operand.subregister)) or "$noreg"
        for index, operand in enumerate(site.instruction.operands)
        if operand.is_virtual
    }
    if site.instruction.opcode == "DBG_PHI" and "$noreg" in texts.values():
        edit.remove(site, "its value is in no register here")
    else:
        edit.replace(site, site.instruction.with_operands(texts), None)
