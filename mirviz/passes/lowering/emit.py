"""Write defs and copies as LLVM spells them, and keep a function's properties and debug lines up to date."""

from collections import defaultdict

from mirviz.mir import Function, Instruction, Operand, Site, build
from mirviz.mir.analyses import per_function
from mirviz.passes.edit import Edit


def spell_def(edit: Edit, register: str, part: str | None = None, undef: bool = False) -> str:
    """Spell a def as LLVM does, with the register's class."""
    register_class = edit.register_class(register)
    return "".join(
        ("undef " * undef, register, f".{part}" if part else "", f":{register_class}" * bool(register_class))
    )


def copy(result: str, source: Operand | str) -> Instruction:
    if isinstance(source, Operand):
        source = source.respell(drop=source.flags - {"undef"}).partition("(tied-def")[0]
    return build([result], "COPY", [source])


def update_property(edit: Edit, key: str, holds: bool) -> None:
    """Update a property that the header states. LLVM works out one that it does not state."""
    if edit.header.says(key) not in (None, holds):
        edit.header = edit.header.with_value(key, str(holds).lower())


def leave_ssa(edit: Edit) -> None:
    """Mark the function as out of SSA form. LLVM's verifier then also wants `adjustsStack` if it has calls."""
    update_property(edit, "isSSA", False)
    frame = edit.header.values.get("frameInfo") or {}
    calls = any(line.opcode.removeprefix("t").startswith("ADJCALLSTACK") for line in edit.function.instructions())
    if calls and isinstance(frame, dict) and frame.get("adjustsStack") != "true":
        edit.header = edit.header.with_value("frameInfo", {**frame, "adjustsStack": "true"})


def drop_from_debug_lines(edit: Edit, value: str) -> None:
    """Make the debugger show a value's variable as optimised out, rather than what is left in its register."""
    for site in _debug_lines(edit.function).get(value, ()):
        if site.instruction.opcode == "DBG_PHI":
            edit.remove(site, f"{value} is in no register here")
        else:
            texts = {index: "$noreg" for index, operand in enumerate(edit[site].operands) if operand.name == value}
            edit.replace(site, edit[site].with_operands(texts), None)


@per_function
def _debug_lines(function: Function) -> dict[str, list[Site]]:
    found = defaultdict(list)
    for site in function.sites():
        if site.instruction.is_debug:
            for name in {operand.name for operand in site.instruction.operands if operand.is_virtual}:
                found[name].append(site)
    return found
