"""Inputs for LLVM's own pipeline, and ways to compare what comes of them."""

import sys

from mirviz.mir import OperandKind
from mirviz.sources import Input, Options, open_source
from tests.support.tools import run

# It has no pointers, whose spelling changed, so that every release reads it.
SUM = """target triple = "x86_64-linux-gnu"
define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %r = call i32 @term(i32 %i)
  %t = add i32 %s, %r
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @twice(i32 %a) {
  %b = add i32 %a, %a
  ret i32 %b
}
declare i32 @term(i32)
"""

_SPELLED_ALIKE = (OperandKind.REGISTER, OperandKind.BLOCK)


def outline(function):
    """The blocks with their edges and live-ins, and each instruction's opcode, registers and blocks."""
    return [
        (
            block.number,
            block.successors,
            sorted(block.live_in_registers),
            sorted(block.bundled),
            [
                (line.opcode, [(op.value, op.is_def) for op in line.operands if op.kind in _SPELLED_ALIKE])
                for line in block.instructions
            ],
        )
        for block in function.blocks
    ]


def timeline(text, name=None, file="given", **options):
    """All steps of a function of some input; of the first, unless one is named."""
    source = open_source(Input(file, text.encode() if isinstance(text, str) else text), Options(**options))
    return list(source.steps(name or source.names()[0]))


def code(step):
    return [line.text for line in step.function.instructions()]


def log_of(*flags, release=22, ir=None):
    """What llc prints beside its output."""
    return run(f"llc-{release}", *flags, "-o", "-", text=ir or SUM).stderr


def fake_llc(folder, script):
    """A program that says it is llc 22, and otherwise runs some Python."""
    path = folder / "llc"
    version = "if '--version' in sys.argv: sys.exit(print('LLVM version 22.0.0'))"
    path.write_text(f"#!{sys.executable}\nimport os, signal, sys, time\n{version}\n{script}\n")
    path.chmod(0o755)
    return str(path)
