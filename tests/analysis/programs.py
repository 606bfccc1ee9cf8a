"""Generated x86 functions with any shape of CFG, and what their instructions mean, stated apart from mirviz's tables.

A cell is a byte range of a register, or a stack slot. Each instruction reads and writes whole cells.
"""

from dataclasses import dataclass

from hypothesis import strategies as st

from mirviz.mir import At
from tests.support.reading import read_function

CELLS = {
    "$al": {"al"},
    "$ah": {"ah"},
    "$ax": {"al", "ah"},
    "$eax": {"al", "ah", "a-high"},
    "$rax": {"al", "ah", "a-high"},
    "$ecx": {"c"},
    "$ebx": {"b"},
    "$eflags": {"flags"},
    "%0": {"%0"},
    "%1": {"%1"},
    "%stack.0": {"slot"},
}
_SLOT = "%stack.0, 1, $noreg, 0, $noreg"
_WORDS = ("$eax", "$ecx", "$ebx", "%0", "%1")


@dataclass(frozen=True)
class Line:
    text: str
    reads: tuple = ()
    writes: tuple = ()
    observable: bool = False


LINES = [
    *(Line(f"{part} = MOV8ri 1", (), (part,)) for part in ("$al", "$ah")),
    Line("$ax = MOV16ri 2", (), ("$ax",)),
    *(Line(f"{word} = MOV32ri 3", (), (word,)) for word in _WORDS),
    *(Line(f"{a} = COPY {b}", (b,), (a,)) for a, b in zip(_WORDS, _WORDS[1:] + _WORDS[:1], strict=True)),
    *(Line(f"{word} = ADD32ri {word}, 1, implicit-def $eflags", (word,), (word, "$eflags")) for word in _WORDS),
    *(Line(f"INT3 implicit {name}", (name,), (), True) for name in CELLS if name != "%stack.0"),
    Line("$ecx = COPY undef $eax", (), ("$ecx",)),
    Line("DBG_VALUE $eax, $noreg"),
    Line(f"MOV32mr {_SLOT}, $ecx :: (store (s32) into %stack.0)", ("$ecx",), ("%stack.0",)),
    Line(f"$ebx = MOV32rm {_SLOT} :: (load (s32) from %stack.0)", ("%stack.0",), ("$ebx",)),
    Line("CALL64pcrel32 &f, csr_64, implicit $ecx", ("$ecx",), ("$rax", "$ecx", "$eflags"), True),
]


def cells(names):
    return set().union(*(CELLS[name] for name in names))


@dataclass
class Program:
    blocks: list
    successors: list

    def function(self):
        text = "name: f\nstack:\n  - { id: 0, type: spill-slot, size: 4 }\nbody: |\n"
        for number, lines in enumerate(self.blocks):
            text += f"  bb.{number}:\n    successors: {', '.join(f'%bb.{n}' for n in self.successors[number])}\n"
            text += "".join(f"    {line.text}\n" for line in lines)
        return read_function(text, "x86-64")

    def lines(self):
        return {At(b, p): line for b, lines in enumerate(self.blocks) for p, line in enumerate(lines)}

    def paths_from(self, point, cell, seen=()):
        """Each point that some path gets to with the cell not yet written, trying every path that repeats no block."""
        block, position = point
        for index in range(position, len(self.blocks[block])):
            yield At(block, index)
            if cell in cells(self.blocks[block][index].writes):
                return
        for successor in self.successors[block]:
            if successor not in seen:
                yield from self.paths_from(At(successor, 0), cell, (*seen, successor))


@st.composite
def programs(draw):
    count = draw(st.integers(1, 6))
    blocks = [draw(st.lists(st.sampled_from(LINES), min_size=1, max_size=5)) for _ in range(count)]
    return Program(blocks, [draw(st.lists(st.integers(0, count - 1), max_size=3, unique=True)) for _ in blocks])
