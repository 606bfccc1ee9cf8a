"""Read the profile counts of irreducible loop headers, which a .mir file keeps only in its IR.

loop:
  br i1 %c, label %other, label %exit, !irr_loop !7          bb.2.loop has the weight 100
!7 = !{!"loop_header_weight", i64 100}
"""

import re
from dataclasses import replace

from mirviz.mir.function import Block

_NAME = r'("[^"\n]*"|[-\w.$]+)'
_WEIGHT = re.compile(r'(!\d+) = !\{!"loop_header_weight", i64 (\d{1,19})\}')
_LABEL_OR_WEIGHT = re.compile(rf"^[ \t]*+{_NAME}:|!irr_loop (!\d+)", re.MULTILINE)
_IR_BLOCK = re.compile(rf"%ir-block\.{_NAME}")


def with_header_weights(blocks: tuple[Block, ...], ir: str, function: str) -> tuple[Block, ...]:
    """Give each block the `!irr_loop` weight of the IR block that it came from."""
    if "!irr_loop" not in ir:
        return blocks
    definition = rf'^[ \t]*+define [^@\n]*+@"?{re.escape(function)}"?\(.*?^[ \t]*+\}}'
    body = re.search(definition, ir, re.MULTILINE | re.DOTALL)
    nodes, weights, label = dict(_WEIGHT.findall(ir)), {}, None
    for name, node in _LABEL_OR_WEIGHT.findall(body[0] if body else ""):
        if name:
            label = name.strip('"')
        elif node in nodes:
            weights[label] = int(nodes[node])
    return tuple(replace(block, header_weight=weights.get(_ir_name(block))) for block in blocks)


def _ir_name(block: Block) -> str:
    named = _IR_BLOCK.search(block.attributes)
    return (block.label or (named[1] if named else "")).strip('"')
