"""What the built-in passes, analyses and checks do about each fact of a function that is not an instruction.

A fact that is missing from this table has not been thought through, as may happen with a newer LLVM. A pass that meets
one says so in its step. The IR's attributes are an open set, so only those that bear on machine code are listed.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from mirviz.mir import Function
from mirviz.mir.attributes import CONVENTION
from mirviz.mir.fragments import FRAGMENT
from mirviz.mir.function import GIVEN_GRAPH, PARAMETERS, THREE_ADDRESS


class Where(Enum):
    HEADER = "header key"
    FRAME = "frameInfo key"
    TARGET = "machineFunctionInfo key"
    BLOCK = "block attribute"
    CONVENTION = "calling convention"
    ATTRIBUTE = "function attribute"
    FEATURE = "target feature"
    MODULE = "module flag"


class Treatment(Enum):
    HONOURED = "a pass, an analysis or a check depends on it"
    UPDATED = "the passes keep it true to the code"
    REFUSED = "a pass refuses the code that it stands for"
    KEPT = "nothing depends on it, and it is written back as it was read"


class FactRule(NamedTuple):
    where: Where
    names: str
    treatment: Treatment
    reason: str


_HONOURED, _UPDATED, _REFUSED, _KEPT = Treatment

# fmt: off
FACT_RULES = tuple(FactRule(*row) for row in (
    (Where.HEADER, "name body frameInfo machineFunctionInfo", _HONOURED, "They hold the function and the keys below."),
    (Where.HEADER, "exposesReturnsTwice", _HONOURED, "A value that lives across setjmp keeps a register or slot."),
    (Where.HEADER, "calleeSavedRegisters", _HONOURED, "It overrides the calling convention's list."),
    (Where.HEADER, "callsEHReturn callsUnwindInit", _HONOURED, "On some targets they reserve the frame pointer."),
    (Where.HEADER, "tracksRegLiveness failedISel", _HONOURED, "They say what the checks can rely on."),
    (Where.HEADER, "fixedStack jumpTable", _HONOURED, "Slots are tracked; an edge through a table is never split."),
    (Where.HEADER, "isSSA noPhis noVRegs registers liveins stack callSites calledGlobals", _UPDATED,
     "They name the form of the code, its registers, its slots or its places."),
    (Where.HEADER, "hasEHFunclets", _REFUSED, "No register holds its value on entry to a funclet."),
    (Where.HEADER, "legalized regBankSelected selected", _KEPT, "Generic code is known by its opcodes and types."),
    (Where.HEADER, "hasFakeUses hasEHScopes hasEHContTarget hasEHCatchret hasWinCFI", _KEPT,
     "They announce instructions that are never removed or moved."),
    (Where.HEADER, "isFragment", _KEPT, "No pass runs on a fragment unless it is named, and the input step says so."),
    (Where.HEADER, "debugInstrRef debugValueSubstitutions tracksDebugUserValues entry_values", _KEPT,
     "An instruction keeps its number; a variable whose instruction is gone shows as optimised out."),
    (Where.HEADER, "alignment constants isOutlined machineMetadataNodes failsVerification", _KEPT,
     "They matter only to LLVM's later passes and its verifier."),
    (Where.HEADER, FRAGMENT, _HONOURED, "mirviz sets it on pasted lines that are only a part of a function."),
    (Where.HEADER, f"{THREE_ADDRESS} {PARAMETERS} {GIVEN_GRAPH}", _KEPT, "They say how an exercise was written."),
    (Where.HEADER, "tiedOpsRewritten", _KEPT, "Only dumps state it, and the operands show it."),

    (Where.FRAME, "hasOpaqueSPAdjustment maxAlignment localFrameSize isFrameAddressTaken hasStackMap", _HONOURED,
     "They decide whether the frame pointer and the base pointer are reserved."),
    (Where.FRAME, "adjustsStack", _UPDATED, "Outside SSA form, LLVM's verifier wants it of a function with calls."),
    (Where.FRAME, "hasPatchPoint", _REFUSED, "A patch point's operands follow rules of their own."),
    (Where.FRAME, "isCalleeSavedInfoValid", _REFUSED, "After the prologue, an allocator can save and spill nothing."),
    (Where.FRAME, "isReturnAddressTaken hasCalls hasTailCall hasVAStart hasMustTailInVarArgFunc maxCallFrameSize",
     _KEPT, "The instructions and their operands show what follows from them."),
    (Where.FRAME, "stackProtector functionContext", _KEPT, "They name frame objects, which keep their numbers."),
    (Where.FRAME, "stackSize offsetAdjustment cvBytesOfCalleeSavedRegisters savePoint restorePoint", _KEPT,
     "Frame lowering sets them, after allocation."),

    (Where.TARGET, "amxProgModel", _REFUSED, "AMX tiles need their shapes configured by the allocator."),
    (Where.TARGET, "hasRedZone hasStackFrame isLRSpilled stackSizeSVE stackSizeZPR stackSizePPR", _KEPT,
     "Frame lowering sets them, after allocation."),
    (Where.TARGET, "varArgsFrameIndex varArgsSaveSize", _KEPT, "They name frame objects, which keep their numbers."),
    (Where.TARGET, "hasStreamingModeChanges", _KEPT, "A change of mode has a call mask and a coalescer barrier."),

    (Where.BLOCK, "landing-pad inlineasm-br-indirect-target", _HONOURED, "Control comes from the middle of a block."),
    (Where.BLOCK, "address-taken ir-block-address-taken machine-block-address-taken", _HONOURED,
     "No block is removed or merged, and the edge of an indirect branch is never split."),
    (Where.BLOCK, "bbsections bb_id", _HONOURED, "No edge is split: the new block would have no section and no id."),
    (Where.BLOCK, "call-frame-size", _UPDATED, "A block on a split edge takes it from its successor."),
    (Where.BLOCK, "ehfunclet-entry", _REFUSED, "No register holds its value on entry to a funclet."),
    (Where.BLOCK, "%ir-block align ehscope-entry", _KEPT, "They matter only when the code is emitted."),

    (Where.CONVENTION, "graalcc", _HONOURED, "It reserves registers."),
    (Where.CONVENTION, "ghccc cc11 anyregcc coldcc preserve_mostcc preserve_allcc preserve_nonecc swifttailcc win64cc "
     "x86_64_sysvcc x86_intrcc x86_regcallcc intel_ocl_bicc cxx_fast_tlscc aarch64_vector_pcs aarch64_sve_vector_pcs",
     _HONOURED, "They change the callee-saved registers. A call's own mask tells about the callee's convention."),
    (Where.CONVENTION, "ccc fastcc tailcc swiftcc x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc "
     "arm_apcscc arm_aapcscc arm_aapcs_vfpcc", _KEPT, "They change only where arguments go, which the code shows."),

    (Where.ATTRIBUTE, "target-features speculative_load_hardening", _HONOURED, "They reserve registers."),
    (Where.ATTRIBUTE, "frame-pointer stackrealign alignstack no-realign-stack", _HONOURED,
     "They decide whether the frame pointer and the base pointer are reserved, and how vectors are spilled."),
    (Where.ATTRIBUTE, "interrupt no_caller_saved_registers swifterror", _HONOURED,
     "They change the callee-saved registers."),
    (Where.ATTRIBUTE, "returns_twice", _HONOURED, "On a callee, it tells which call exposesReturnsTwice is about."),
    (Where.ATTRIBUTE, "strictfp", _HONOURED, "What reads the rounding mode is neither reused nor moved."),
    (Where.ATTRIBUTE, "optnone", _HONOURED, "A pass that is asked for runs, and says that LLVM would skip it."),
    (Where.ATTRIBUTE, "naked", _REFUSED, "There is no frame to spill to."),
    (Where.ATTRIBUTE, "gc", _REFUSED, "A statepoint's operands follow rules of their own. A gcroot is a plain slot."),
    (Where.ATTRIBUTE, "shadowcallstack", _KEPT, "LLVM requires its register to be reserved by a feature."),
    (Where.ATTRIBUTE, "swiftself swiftasync nest sret inalloca preallocated", _KEPT,
     "Selection has turned these parameters into copies and frame objects."),
    (Where.ATTRIBUTE, "ssp sspstrong sspreq safestack split-stack probe-stack noredzone uwtable nounwind "
     "sign-return-address branch-target-enforcement zero-call-used-regs patchable-function-entry fentry-call", _KEPT,
     "They are already in the code, or act after allocation."),
    (Where.ATTRIBUTE, "optsize minsize cold hot target-cpu tune-cpu noimplicitfloat use-soft-float", _KEPT,
     "They steer choices that the passes do not make: no pass changes a value's register bank."),

    (Where.FEATURE, "reserve-xN reserve-r9 reserve-lr-for-ra e", _HONOURED, "They reserve registers."),
    (Where.FEATURE, "call-saved-xN", _HONOURED, "It adds a callee-saved register."),
    (Where.FEATURE, "egpr avx512f", _KEPT, "The registers that they add are never needed, and not handed out."),

    (Where.MODULE, "override-stack-alignment", _HONOURED, "It decides whether the stack must be realigned."),
    (Where.MODULE, "target-abi", _HONOURED, "On RISC-V it decides which floating-point registers are saved."),
    (Where.MODULE, "frame-pointer uwtable cf-protection-branch kcfi cfguard stack-protector-guard", _KEPT,
     "Clang repeats them as attributes, or they are already in the code, or they act after allocation."),
))
# fmt: on

_BLOCK_ATTRIBUTE = re.compile(r'(?:^|,)\s*+([%\w-]++)(?:"[^"]*+"|[^,"])*+')


@cache
def _known_facts() -> frozenset[tuple[Where, str]]:
    return frozenset((row.where, name) for row in FACT_RULES for name in row.names.split())


def unknown_facts(function: Function) -> list[tuple[Where, str]]:
    """Return the keys, block attributes and calling convention of a function that the table does not have."""
    return [fact for fact in dict.fromkeys(_facts(function)) if fact not in _known_facts()]


def _facts(function: Function) -> Iterator[tuple[Where, str]]:
    values = function.header.values
    yield from ((Where.HEADER, key) for key in values)
    for where, key in ((Where.FRAME, "frameInfo"), (Where.TARGET, "machineFunctionInfo")):
        # On a target with no tables, no pass touches the target's own instructions.
        if isinstance(section := values.get(key), dict) and function.target.known:
            yield from ((where, name) for name in section)
    for attributes in dict.fromkeys(block.attributes for block in function.blocks):
        yield from ((Where.BLOCK, name) for name in _BLOCK_ATTRIBUTE.findall(attributes))
    if (convention := function.attributes.get(CONVENTION)) and function.target.known:
        yield Where.CONVENTION, convention


def notes_on_facts(function: Function, is_optional: bool) -> Iterator[str]:
    """Yield what a pass that changed this function must say about it. `is_optional` is true of an optimisation."""
    if unknown := ", ".join(f"the {where.value} {name}" for where, name in unknown_facts(function)):
        yield f"mirviz does not know {unknown}, so this pass took no account of that."
    if is_optional and "optnone" in function.attributes:
        yield "The function is marked optnone, so LLVM would not run such a pass on it."
