"""Read the register coalescer's part of `-debug-only=regalloc`, for why it left each copy that is still there.

LLVM prints each copy that it tries with its slot index, and at the end the code with the same indexes.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mirviz.analysis.union_find import root_of
from mirviz.llvm.logs.dump import DumpReader, dumps_in, slot_sites
from mirviz.mir import Instruction, Site, parse_instruction
from mirviz.timeline.step import Event, EventKind, Step

RUN_START = "REGISTER COALESCER **********\n********** Function: "

_ATTEMPT = re.compile(r"^(\d{1,12})B\t(.*)((?:\n(?!\d+B\t|\*{10}|Trying to inflate).*)*)", re.MULTILINE)
_JOINED = re.compile(r"^\tSuccess: (%\d+)\S* -> ([%$]\w+)", re.MULTILINE)
_OVERLAP = re.compile(r"\t(?:interference|conflict) at %\d+:\d+@(\d{1,12})([Berd])")
#: LLVM's line for each refusal, and what it means. `{both}` stands for the copy's registers.
_REFUSALS = {
    "\tNot coalescable.": "{both} cannot be one register, since no register class fits both",
    "\tSubtarget bailed on coalescing.": "the target declined to join {both}, since that would constrain allocation",
    "\tCan only merge into reserved registers.": (
        "{physical} is a physical register that is not reserved, so this copy is left to the allocator, as a hint"
    ),
    "\tCannot join complex intervals into reserved register.": (
        "{virtual} has more than one value, so it cannot become the reserved register {physical}"
    ),
    "\t\tInterference: ": "{physical} is written while {virtual} is live",
    "\t\tRegmask interference": "a call clobbers {physical} while {virtual} is live",
    "\t\ttainted lanes used by: ": "joining {both} would overwrite a subregister that is still read",
}


def with_refusals(step: Step, output: str) -> Step:
    """Return the step with a `left-alone` event for each copy that the coalescer tried and kept."""
    name = re.sub(r" \(\d+\)$", "", step.function.name)
    text = output.partition(f"{RUN_START}{name}\n")[2]
    if not (dumps := dumps_in(text, name)):
        return step
    sites = slot_sites(DumpReader(name, step.function.triple).read(dumps[0]), step.function)
    refusals = list(_refusals(text.partition(dumps[0])[0], sites))
    return replace(step, events=(*step.events, *sorted(refusals, key=lambda event: event.at)))


def _refusals(text: str, sites: Mapping[int, Site]) -> Iterator[Event]:
    joined: dict[str, str] = {}
    for one, other in _JOINED.findall(text):
        if (root := root_of(joined, one)) != (other_root := root_of(joined, other)):
            joined[root] = other_root

    def values(line: Instruction) -> list[str]:
        return [root_of(joined, name) for name in _registers(line)]

    # A copy may be tried several times. Inserting an instruction can renumber slots, so the registers must agree too.
    for slot, (line, said) in {int(slot): rest for slot, *rest in _ATTEMPT.findall(text)}.items():
        site, tried = sites.get(slot), parse_instruction(line.strip())
        if not site or site.instruction.opcode != tried.opcode or values(site.instruction) != values(tried):
            continue
        if found := _reason(said, site.instruction, sites):
            yield Event(EventKind.LEFT_ALONE, site.at, found[0], site.id, found[1])


def _reason(said: str, copy: Instruction, sites: Mapping[int, Site]) -> tuple[str, tuple[int, ...]] | None:
    """Return the reason for a refusal, with the ids of the instructions that it names."""
    if not said.strip() or "\tSuccess: " in said:
        return None
    names = _registers(copy)
    both = " and ".join(names[:2])
    physical, virtual = (next((name for name in names if name[0] == mark), "a register") for mark in "$%")
    if all(name[0] == "$" for name in names):
        return f"{both} are both physical registers, which are never joined", ()
    if "\tInterference!" in said and "\t\ttainted lanes" not in said and (overlaps := _OVERLAP.findall(said)):
        slot, part = overlaps[-1]
        site = sites.get(int(slot)) if part != "B" else None
        where = f"at {site.at}" if site else "where paths meet" if part == "B" else f"at slot {slot}{part}"
        return f"{both} interfere: one gets a new value {where} while the other is live", (site.id,) if site else ()
    if sentence := next((sentence for line, sentence in _REFUSALS.items() if line in said), None):
        return sentence.format(both=both, physical=physical, virtual=virtual), ()
    last = [line.strip() for line in said.splitlines() if line.startswith("\t")][-1:]
    return (f"{both} were not joined; LLVM says only: {last[0][:200]}", ()) if last else None


def _registers(line: Instruction) -> list[str]:
    return [each.name for each in line.operands if (each.is_virtual or each.is_physical) and not each.is_implicit]
