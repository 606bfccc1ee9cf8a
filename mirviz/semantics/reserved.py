"""The registers that are reserved in a function. No allocator hands them out, and LLVM does not track their liveness.

There are three sets, each inside the next. A register comes with all its aliases.

    always_reserved    by the system, the function's attributes and llc's flags
    reserved           also the frame pointer and the base pointer, where the function uses them
    maybe_reserved     also those that a spill may yet make it use, and those about which the input does not tell

Views and counts show `reserved`. Passes and checks go by `maybe_reserved`, so that doubt causes neither wrong code nor
a false alarm.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from mirviz.mir import FrameObject, Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.mir.attributes import CONVENTION, STACK_ALIGNMENT, Attributes, Evidence
from mirviz.semantics.effects import effects
from mirviz.targets import Target


def always_reserved(function: Function) -> frozenset[str]:
    """Return the registers that are reserved whatever the function's code and frame are."""
    return _always_reserved(function.target, function.triple, function.attributes)


@lru_cache(maxsize=64)
def _always_reserved(target: Target, triple: str, attributes: Attributes) -> frozenset[str]:
    return target.reserved(triple) | _reserved_on_request(target, triple, attributes)


def _reserved_on_request(target: Target, triple: str, attributes: Attributes) -> frozenset[str]:
    words = {*attributes.features, *dict(attributes.items), attributes.get(CONVENTION), *triple.split("-")[:1]}
    return target.aliases(target.reserved_by(words))


@per_function
def reserved(function: Function) -> frozenset[str]:
    """Return the registers that are reserved in the function as it is now."""
    target = function.target
    pointers = [target.frame_pointer(function.triple) or ""] if _reserves_frame_pointer(function) else []
    pointers += [target.base_pointer] if _has_base_pointer(function) else []
    pointers += (name for name in target.quirks.frame.reserved_if_named if _is_named_but_not_allocated(function, name))
    return always_reserved(function) | target.aliases((*pointers, *_set_aside(function)))


def _is_named_but_not_allocated(function: Function, register: str) -> bool:
    lines = [line for line in set(function.instructions()) if any(op.name == register for op in line.operands)]
    return bool(lines) and not _is_allocated(lines, register, function.target)


def hides_reserved_registers(function: Function) -> bool:
    """Return whether the function may set registers aside, and lacks the `machineFunctionInfo` that names them."""
    facts = function.header.values.get("machineFunctionInfo")
    return bool(function.target.quirks.frame.reserving_keys) and not isinstance(facts, dict)


def _set_aside(function: Function) -> list[str]:
    """Return the registers that a function sets aside for itself, such as AMDGPU's scratch descriptor.

    A dump lacks the `machineFunctionInfo` that names them. It shows those that a call reads though nothing writes them.
    """
    target, facts = function.target, function.header.values.get("machineFunctionInfo")
    if not (keys := target.quirks.frame.reserving_keys):
        return []
    if isinstance(facts, dict):
        names = re.findall(r"\$\w+", str([facts.get(key) for key in keys]))
    else:
        lines = set(function.instructions())
        given = target.units_of({op.name for line in lines for op in line.defs if op.is_physical})
        given |= target.units_of({name for block in function.blocks for name in block.live_in_registers})
        passed = {op.name for line in lines if target.opcode(line.opcode).call for op in line.uses if op.reads}
        names = [name for name in passed if name[0] == "$" and not target.units(name) & given]
    parts = (part for name in names for part in (name, *target.subregisters(name)))
    return [part for part in parts if part in target.maybe_reserved]


@per_function
def reserved_units(function: Function) -> int:
    """Return the units of `reserved`. A tuple such as $x28_fp is reserved for one member, and the others are not."""
    target, names = function.target, reserved(function)
    return target.units_of(name for name in names if names.issuperset(target.subregisters(name)))


@per_function
def maybe_reserved(function: Function) -> frozenset[str]:
    """Return the registers that are reserved, may be, or may be once the frame is complete."""
    target = function.target
    doubtful = [target.frame_pointer(function.triple) or "", *unexplained_registers(function)]
    if not target.quirks.frame.reserving_keys or hides_reserved_registers(function):
        doubtful += target.maybe_reserved
    if frame_varies(function) or has_funclets(function):
        doubtful.append(target.base_pointer)
    if function.attributes.evidence is not Evidence.IR:
        doubtful.append(target.platform_register)
    return reserved(function) | target.aliases(tuple(doubtful))


@per_function
def global_units(function: Function) -> int:
    """Return the units that any call or inline assembly may change, though no mask or operand says so.

    They are those of the reserved registers that can hold a global variable, and under `strictfp` the rounding mode.
    """
    target = function.target
    held = [*unexplained_registers(function), *always_reserved(function).intersection(target.reservable)]
    if function.attributes.evidence is not Evidence.IR:
        held.append(target.platform_register)
    if "strictfp" in function.attributes:
        held += target.rounding_registers
    return target.units_of(name for name in held if name and name not in (target.stack_pointer, *target.constant))


@per_function
def unexplained_registers(function: Function) -> tuple[str, ...]:
    """Return the registers that a log's code treats as `-ffixed-REG` would have it. A log does not show that flag.

    The code reads such a register unwritten, yet never allocates it, kills it or lists it as live-in.
    """
    target = function.target
    if function.attributes.evidence is not Evidence.NONE or not target.reservable:
        return ()
    named = 0
    tracked = target.units_of({name for block in function.blocks for name in block.live_in_registers})
    tracked |= target.units_of(function.header.live_ins)
    for line in set(function.instructions()):
        own_named, own_tracked = _named_and_tracked_units(line, target)
        named, tracked = named | own_named, tracked | own_tracked
    names = (name for name in target.reservable if target.units(name) & named and not target.units(name) & tracked)
    return tuple(name for name in names if name not in reserved(function) and _is_read_unwritten(function, name))


def _is_read_unwritten(function: Function, register: str) -> bool:
    """Tell whether some block reads the register before it writes it, or after a call has overwritten it."""
    units = function.target.units(register)
    for block in function.blocks:
        is_written = False
        for does in (effects(line, function.target) for line in block.instructions):
            if does.reads & units and not is_written:
                return True
            is_written = bool(does.writes & units) or (is_written and not does.clobbers & units)
    return False


@lru_cache(maxsize=1 << 16)
def _named_and_tracked_units(line: Instruction, target: Target) -> tuple[int, int]:
    named = [] if line.is_debug else [operand for operand in line.operands if operand.is_physical]
    tracked = (op for op in named if op.is_implicit or not op.flags.isdisjoint(("renamable", "killed", "dead")))
    return target.units_of(op.name for op in named), target.units_of(op.name for op in tracked)


def allocation_order(function: Function, register_class: str) -> tuple[str, ...]:
    """Return the registers of a class that are not reserved in this function."""
    order = function.target.allocation_order(register_class, function.triple)
    return tuple(name for name in order if name not in reserved(function))


def frame_varies(function: Function) -> bool:
    """Tell whether the stack pointer moves while the function runs, so that it cannot address the frame."""
    header = function.header
    return header.has_variable_sized_objects or header.frame_says("hasOpaqueSPAdjustment")


def has_funclets(function: Function) -> bool:
    """Tell whether the function has exception handlers that run in frames of their own, as on Windows."""
    stated = function.header.says("hasEHFunclets")
    return stated or any("ehfunclet-entry" in block.attributes for block in function.blocks)


def _reserves_frame_pointer(function: Function) -> bool:
    """This follows LLVM's `hasFP`, and the code itself where that names the frame pointer."""
    target, header, attributes = function.target, function.header, function.attributes
    if not (pointer := target.frame_pointer(function.triple)):
        return False
    lines = {line for line in function.instructions() if not line.is_debug}
    writers = _writers(lines, pointer, target)
    if any("frame-setup" in line.flags for line in writers):
        return True
    if _is_allocated(writers, pointer, target):
        return False
    policy, quirks = attributes.get("frame-pointer"), target.quirks.frame
    if policy == "all" or (policy in ("reserved", "non-leaf") and quirks.reserves_in_leaves):
        return True
    if writers:
        return False
    if frame_varies(function) or has_funclets(function) or _realigns_stack(function):
        return True
    if any(map(header.frame_says, ("isFrameAddressTaken", "hasStackMap", "hasPatchPoint"))):
        return True
    if any(map(header.says, quirks.pointer_for)):
        return True
    if _copies_from(lines, pointer, target) and not target.units_of(header.live_ins) & target.units(pointer):
        return True  # a dump does not say isFrameAddressTaken
    calls = [line for line in lines if (opcode := target.opcode(line.opcode)).call and not opcode.returns]
    if quirks.largest_call_frame is not None and _largest_call_frame(lines) > quirks.largest_call_frame:
        return True
    # Without the IR, go by Clang's default: on Arm, a function that makes calls has a frame pointer.
    by_default = attributes.evidence is not Evidence.IR and not policy and quirks.pointer_by_default
    return bool(calls) and (policy.startswith("non-leaf") or by_default)


def _has_base_pointer(function: Function) -> bool:
    """A frame that is realigned and varies in size can be addressed from neither the frame nor the stack pointer."""
    target = function.target
    if not target.base_pointer:
        return False
    lines = set(function.instructions())
    if frame_varies(function) or has_funclets(function):
        size = function.header.frame_number("localFrameSize") or sum(item.size or 0 for item in _locals(function))
        large = target.quirks.frame.large_locals
        if (large is not None and size >= large) or _realigns_stack(function):
            return not _is_allocated(lines, target.base_pointer, target)
    return bool(_writers({line for line in lines if "frame-setup" in line.flags}, target.base_pointer, target))


def _realigns_stack(function: Function) -> bool:
    header, attributes = function.header, function.attributes
    if "no-realign-stack" in attributes:
        return False
    stated = attributes.get(STACK_ALIGNMENT)
    given = int(stated) if stated.isdecimal() else function.target.stack_alignment(function.triple)
    needed = max([header.frame_number("maxAlignment"), *(item.alignment or 0 for item in _locals(function))])
    return needed > given or "stackrealign" in attributes or "alignstack" in attributes


def _locals(function: Function) -> list[FrameObject]:
    return [item for name, item in function.header.frame.items() if name.startswith("%stack.")]


def _is_allocated(lines: Iterable[Instruction], register: str, target: Target) -> bool:
    results = (result for line in lines for result in line.defs if "renamable" in result.flags)
    return any(target.overlap(result.name, register) for result in results)


def _writers(lines: set[Instruction], register: str, target: Target) -> list[Instruction]:
    units = target.units(register)
    return [line for line in lines if any(op.is_physical and target.units(op.name) & units for op in line.defs)]


def _copies_from(lines: set[Instruction], register: str, target: Target) -> bool:
    sources = {line.operands[1] for line in lines if line.is_copy}
    return any(source.is_physical and target.overlap(source.name, register) for source in sources)


def _largest_call_frame(lines: set[Instruction]) -> int:
    setups = (line for line in lines if line.opcode == "ADJCALLSTACKDOWN" and line.operands)
    return max((line.operands[0].number or 0 for line in setups), default=0)
