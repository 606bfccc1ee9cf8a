"""The table of register allocators, built in and LLVM's. It is only data, so that every package can read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allocator:
    #: The name of its pass, and so of its step.
    name: str
    #: For a built-in allocator, `module:function` within `regalloc`, and the sentence that describes its pass.
    code: str = ""
    purpose: str = ""
    #: For one of LLVM's, the value of llc's `-regalloc=` that selects it.
    llc_option: str = ""
    #: For one of LLVM's, whether the comparison of allocators has a row for it.
    is_compared: bool = True
    #: It takes SSA form and leaves it by itself, so no pass lowers the code for it.
    takes_ssa: bool = False


FAST_ALLOCATOR = "regallocfast"
#: LLVM's other allocators only choose registers, and this pass writes them into the code.
REWRITER = "virtregrewriter"
COALESCER = "register-coalescer"

ALLOCATORS = (
    Allocator("color", "color.rounds:color", "Assigns registers by colouring the interference graph"),
    Allocator("linear-scan", "linear_scan.allocator:linear_scan", "Assigns registers in one sweep over live intervals"),
    Allocator(
        "ssa-color",
        "ssa_color.allocator:ssa_color",
        "Spills first, assigns registers in SSA form, and turns PHIs into parallel copies",
        takes_ssa=True,
    ),
    Allocator("greedy", llc_option="greedy"),
    Allocator("regallocbasic", llc_option="basic"),
    Allocator(FAST_ALLOCATOR, llc_option="fast", is_compared=False),
    Allocator("regallocpbqp", llc_option="pbqp", is_compared=False),
)
#: The first is the default.
BUILT_IN_ALLOCATORS = tuple(row.name for row in ALLOCATORS if row.code)
SSA_ALLOCATORS = frozenset(row.name for row in ALLOCATORS if row.takes_ssa)
LLVM_ALLOCATORS = frozenset(row.name for row in ALLOCATORS if row.llc_option)
