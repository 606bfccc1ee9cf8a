"""Give resumed code the table of call sites that unwinding needs. A .mir file does not keep LLVM's own."""

import re

from mirviz.mir.reader import Module

_LABEL = re.compile(r"EH_LABEL <mcsymbol (\S+)>")


def with_unwind_table(assembly, mir, name):
    """The function `name` is C with cleanups, and every one of its landing pads starts with a label."""
    function = Module(mir).function(name)
    labels = {
        block.number: _LABEL.findall("\n".join(line.text for line in block.instructions)) for block in function.blocks
    }
    sites = [
        (*labels[block.number][-2:], labels[pad][0])
        for block in function.blocks
        for pad in block.successors
        if "landing-pad" in function.by_number[pad].attributes
    ]
    sites.sort(key=lambda site: assembly.index(f"\n{site[0]}:"))
    rows = "".join(f".uleb128 {begin}-{name}, {end}-{begin}, {pad}-{name}, 0\n" for begin, end, pad in sites)
    table = f".section .rodata\n.Ltable: .byte 255, 255, 1\n.uleb128 .Lend-.Lrows\n.Lrows:\n{rows}.Lend:\n"
    start = assembly.index("\n", assembly.index(".cfi_startproc", assembly.index(f"\n{name}:")))
    personality = "\n.cfi_personality 0, __gcc_personality_v0\n.cfi_lsda 0, .Ltable"
    return assembly[:start] + personality + assembly[start:] + table
