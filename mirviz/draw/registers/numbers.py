"""Add the numbers of a run to the register file."""

from collections.abc import Mapping
from dataclasses import replace

from mirviz.draw.registers.rows import RegisterFileContents, RegisterRow, RowValue, ValueStatus
from mirviz.execute.trace.model import Trace, TracedValue
from mirviz.execute.trace.state import state_after
from mirviz.mir import Function


def with_numbers(
    contents: RegisterFileContents, trace: Trace, function: Function, position: int
) -> RegisterFileContents:
    """Return the contents at an instruction, with what each live value is once it has run at this position."""
    values = state_after(trace, function, position).values

    def numbered(value: RowValue) -> RowValue:
        if value.status is ValueStatus.OVER:
            return value
        # Until the rewriter has run, the code and its trace name virtual registers.
        names = value.holding.values if function.has_virtual_registers and value.holding.place[0] == "$" else ()
        held = [values[name].text for name in names if name in values]
        if names:
            return value._replace(number=held[0] if len(set(held)) == 1 else "")
        return value._replace(number=_number_in(value.holding.place, values, function))

    def filled(row: RegisterRow) -> RegisterRow:
        return replace(row, row_values=tuple(map(numbered, row.row_values)))

    return replace(
        contents,
        banks={title: tuple(map(filled, rows)) for title, rows in contents.banks.items()},
        unassigned_numbers={name: values[name].text for name in contents.unassigned if name in values},
        remarks=(f"The numbers are those after instruction {position + 1:,} of the run.", *contents.remarks),
    )


def _number_in(place: str, values: Mapping[str, TracedValue], function: Function) -> str:
    """Return what a register or slot holds. A register may have been written under a wider or a narrower name."""
    if place in values or place[0] != "$":
        return values[place].text if place in values else ""
    target = function.target
    for name, text, bits in values.values():
        if name[0] == "$" and bits is not None and text.lstrip("-").isdecimal():
            if part := target.bits(target.subregister_index(name, place) or ""):
                field = bits >> part.start & ((1 << len(part)) - 1)
                return str(field - (field >> len(part) - 1 << len(part)))
            if not target.units(place) & ~target.written_units(name):  # the write has cleared the upper bits
                return str(bits)
    return ""
