"""Label the start of each block of a MIR function, so that a run can tell which blocks it reached."""

import re
from collections.abc import Mapping

from mirviz.execute.mir_text import MirText
from mirviz.targets import Target

BLOCK_SYMBOL = "mirviz.block."

#: A block's header, with what must stay at its start.
_BLOCK_START = re.compile(
    r"^ +bb\.(\d+)\b.*:[ \t]*(?:;.*)?\n(?:[ \t]*(?:(?:successors:|liveins:|;|EH_LABEL\b|DBG_|.* = PHI\b).*)?\n)*",
    re.MULTILINE,
)


def with_block_labels(mir: MirText, target: Target) -> tuple[MirText, Mapping[str, Mapping[int, str]]]:
    """Return the file with a labelled no-op in each block, and for each function its blocks by label number."""
    labels: dict[str, dict[int, str]] = {name: {} for name in mir.functions}
    opcode, *operands = target.quirks.finishing.no_op
    no_op = opcode + "".join(f" {operand}," for operand in operands)
    names, count = iter(mir.functions), 0

    def label_function(document: str) -> str:
        own = labels[next(names)]

        def label_block(found: re.Match[str]) -> str:
            nonlocal count
            own[count], count = f"bb.{found[1]}", count + 1
            indent = found[0][: len(found[0]) - len(found[0].lstrip(" "))]
            return f"{found[0]}{indent}  {no_op} pre-instr-symbol <mcsymbol {BLOCK_SYMBOL}{count - 1}>\n"

        return _BLOCK_START.sub(label_block, document)

    return mir.with_functions(label_function), labels
