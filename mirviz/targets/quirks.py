"""Where one target's back end departs from the others: the sections of the hand-kept file, with their defaults.

Patterns are regular expressions. `NEVER` is the default of those that most targets have no use for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

NEVER = "(?!)"


@dataclass(frozen=True)
class FrameQuirks:
    """When a function has a frame pointer or a base pointer, and how it calls and returns."""

    #: Whether `"frame-pointer"="non-leaf"` reserves the register in a leaf too.
    reserves_in_leaves: bool = True
    #: Whether Clang gives a frame pointer to each function that makes calls.
    pointer_by_default: bool = False
    #: Keys of a function's header that call for a frame pointer.
    pointer_for: Sequence[str] = ()
    #: With more bytes of outgoing arguments than this, there is a frame pointer.
    largest_call_frame: int | None = None
    #: From this size of its locals, a frame that varies in size has a base pointer.
    large_locals: int | None = None
    #: Whether a load can return, by putting the return address straight into the program counter.
    pops_return_address: bool = False
    #: Whether the third operand of a call's set-up counts the bytes that are pushed.
    pushes_arguments: bool = False
    #: The registers that `-fcall-saved-REG` takes.
    call_savable: Sequence[str] = ()
    #: Registers that are reserved in a function whose code needs them, and that others may allocate.
    reserved_if_named: Sequence[str] = ()
    #: Keys of a function's `machineFunctionInfo` that name registers which it reserves.
    reserving_keys: Sequence[str] = ()


@dataclass(frozen=True)
class CodeQuirks:
    """What some opcodes and registers mean. A pattern for opcodes must match the whole name."""

    #: The register that a call writes its return address to.
    link_register: str = ""
    #: A register whose value depends on where the instruction stands.
    program_counter: str = ""
    #: The register that a symbol's address is spelled relative to.
    symbol_base: str = ""
    #: A register by which one instruction predicates the next few, by their position.
    predication_state: str = ""
    #: Opcodes that write only under a condition, though LLVM neither calls them predicated nor ties their result.
    predicated_opcodes: str = NEVER
    #: Machine state that nearly every call or floating-point instruction names, besides the stack pointer.
    ambient: Sequence[str] = ()
    #: Comments on an immediate that compact text shows in its place, since the number tells a reader nothing.
    telling_comments: str = NEVER
    #: Whether an operand may name a value that is defined later, or in a block that does not dominate it.
    forward_references: bool = False
    #: Whether a bundle is a packet whose members all read before any writes.
    parallel_bundles: bool = False
    #: Whether compact text writes `$v4_v5_v6` as `$v[4:6]`.
    tuples_as_ranges: bool = False
    #: The class of the last of an address's five operands: base, scale, index, displacement and segment.
    segment_class: str = ""
    #: Whether the members of a tuple that are not live are free for other values (sub-register liveness).
    tracks_lanes: bool = False
    #: Conditional branches that LLVM wrongly marks as never falling through.
    false_barriers: Sequence[str] = ()
    #: Spill code that `isLoadFromStackSlot` knows and the generator missed, with the register's and the slot's operand.
    slot_accesses: Mapping[str, Sequence[int]] = field(default_factory=dict)
    #: Moves that zero the upper bits if they also name the whole register.
    zero_extending_moves: str = NEVER
    #: Selects that leave the upper bits of the register as they were.
    merging_selects: str = NEVER
    #: Two-address opcodes whose inputs can be swapped with no other change.
    commuting: str = NEVER
    #: Opcodes that change the flags, each with the opcode and operands that give the same value and do not.
    rematerialized_as: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The class of the base register of position-independent code, which is read before a pass defines it.
    pic_base_class: str = ""
    #: What the instructions that read that register show.
    pic_base_readers: str = NEVER
    #: Whether a class of vectors shows that the processor has the extension whose registers it holds.
    classes_show_extensions: bool = False
    #: A class for each bank of floating-point or vector registers, on a target that the built-in allocators support.
    vector_classes: Sequence[str] = ()
    #: Opcodes that read a vector configuration, which they name once the passes `configure_vectors` have run.
    configured_vectors: str = NEVER
    #: An instruction that sets some valid configuration, without which a vector cannot be copied.
    any_vector_configuration: str = ""
    #: Patterns and replacements for spill code where slots cannot be aligned, and where the code uses wider vectors.
    unaligned_spills: Mapping[str, str] = field(default_factory=dict)
    wide_vector_spills: Mapping[str, str] = field(default_factory=dict)
    #: A pattern for the opcodes that exist only with those wider vectors.
    wide_vector_opcodes: str = NEVER
    #: Another target to guess if the code names that one's stack pointer, and no register that matches the pattern.
    narrower_target: str = ""
    wide_registers: str = NEVER


@dataclass(frozen=True)
class PassQuirks:
    """The target's own passes."""

    #: How their names begin.
    prefixes: Sequence[str] = ()
    selector: str = ""
    #: Whether every target's selector goes by this one's name, up to LLVM 15.
    names_old_selectors: bool = False
    #: Old names, with today's.
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: For each, one of LLVM's target-independent passes that makes the same kinds of change.
    changes_like: Mapping[str, str] = field(default_factory=dict)
    #: Those that leave out the live-ins of the loops that they make.
    leave_out_live_ins: Sequence[str] = ()
    #: What shows, in IR or assembly, that there are registers for a round of allocation before the last.
    early_registers: str = ""
    #: Whether LLVM's remarks miss spill code, because it has no memory operands.
    remarks_miss_spills: bool = False
    #: False if the code keeps its virtual registers to the end, for another compiler to allocate.
    assigns_registers: bool = True
    #: The pass that replaces copies of the flags, if those cannot be copied.
    lowers_flag_copies: str = ""
    #: The passes that insert the instructions which set the rounding, length and type of vectors.
    configure_vectors: Sequence[str] = ()


@dataclass(frozen=True)
class CompilerQuirks:
    """How to run clang and llc for the target."""

    #: Given to clang, unless a flag of the user's begins with `unless_flag`.
    clang_flags: Sequence[str] = ()
    unless_flag: str = ""
    #: Whether registers are allocated across functions, so that one cannot be compiled by itself.
    is_interprocedural: bool = False
    #: The release of LLVM from which `i128` is aligned as clang aligns it.
    aligns_i128_since: int = 0
    #: What lit calls the back end, where that is not LLVM's own name for it.
    lit_name: str = ""


@dataclass(frozen=True)
class FinishingQuirks:
    """How to make an object file of any step. A target with no `expand_pseudos` is finished by `-start-after`."""

    #: The module of `execute/processors` that has what must be code: encodings and relocations.
    processor: str = ""
    #: The pass that expands the target's pseudo-instructions, under each of its names.
    expand_pseudos: Sequence[str] = ()
    #: Passes that are due if the code matches a pattern: before frame lowering, and last of all.
    before_frame: Mapping[str, Sequence[str]] = field(default_factory=dict)
    last: Mapping[str, Sequence[str]] = field(default_factory=dict)
    emit_from: str = "funclet-layout"
    #: An instruction that does nothing, as its opcode and operands.
    no_op: Sequence[str] = ()


@dataclass(frozen=True)
class EmulatorQuirks:
    """How to run the target's code in Unicorn. Registers are named as Unicorn's constants are, after their prefix."""

    #: As an ELF header names the machine. Empty for a target that cannot be run.
    machine: str = ""
    title: str = ""
    #: Unicorn's names for the architecture, the mode and the processor model.
    unicorn: Sequence[str] = ()
    pc: str = ""
    thread_pointer: str = ""
    integer_arguments: str = ""
    float_arguments: str = ""
    integer_results: str = ""
    preserved: str = ""
    scratch: str = ""
    initial_values: Mapping[str, int] = field(default_factory=dict)
    #: Patterns for the bytes of the instructions that end a program, and of those that Unicorn runs wrongly.
    trap: str = NEVER
    unfaithful: Mapping[str, str] = field(default_factory=dict)
    #: Function attributes under which the code may have the latter.
    unfaithful_attributes: str = NEVER
    #: Unicorn's numbers for exceptions, each under the words for its cause.
    faults: Mapping[str, Sequence[int]] = field(default_factory=dict)
    system_call: int = -1
    system_call_instructions: Sequence[str] = ()
    indirect_calls: str = NEVER
    #: The registers whose values Unicorn gives, by their names in MIR.
    general_registers: str = NEVER
    vector_registers: str = NEVER
    #: Vector registers whose name does not show how much of them a value takes, and their size in bits.
    untyped_vectors: str = NEVER
    vector_size: int = 128
    flag_bits: Mapping[str, int] = field(default_factory=dict)
    #: The type of IR that a function returns, by the register that its returns read.
    result_types: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Quirks:
    frame: FrameQuirks
    code: CodeQuirks
    passes: PassQuirks
    compiler: CompilerQuirks
    finishing: FinishingQuirks
    emulator: EmulatorQuirks


def quirks_in(facts: Mapping[str, Any]) -> Quirks:
    return Quirks(**{key: section(**facts.get(key, {})) for key, section in Quirks.__annotations__.items()})
