"""Record the calls that leave the module, and answer them in the same way in every build."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from mirviz.execute import addresses
from mirviz.execute.convention import Machine, extended
from mirviz.execute.harness import is_callable, is_plain, is_plain_type
from mirviz.execute.library import must_be_real
from mirviz.execute.outcome import Pointer, RecordedCall, Stop, StopRun, Value
from mirviz.execute.values import decode, float_bits
from mirviz.ir.module import CallSite, IrModule, Parameter, unquote
from mirviz.ir.types import NAME, IrType, TypeKind

#: A back end may drop, merge or move a call that has one of these attributes, because it writes no memory.
_WRITES_NOTHING = re.compile(r"\b(?:readnone|readonly|speculatable)\b|\bmemory\((?![^)]*write)")
_NEVER_RETURN = ("exit", "_exit", "abort", "longjmp", "_longjmp", "siglongjmp", "__cxa_throw", "_Unwind_Resume")
#: The position of the argument that points to what is printed.
_OUTPUT = {"puts": 0, "fputs": 0, "fwrite": 0, "write": 1, "printf": 0, "fprintf": 1, "__printf_chk": 1}
_CONVERSION = re.compile(rb"%[^a-zA-Z%]*[hlLjzt]*[a-zA-Z%]")
_PRINTED_BYTES = 256
_ANSWERS = (0, 1, 0, 1, 2, 3, 8, -1, 0, 65, 4, 255)


def _common_types(lists: Iterable[Sequence[Parameter]]) -> list[IrType]:
    """Return the plain types that all the argument lists start with."""
    common = []
    for column in zip(*lists, strict=False):
        first = column[0].type
        alike = all((each.type.kind, each.type.bits) == (first.kind, first.bits) for each in column)
        if not alike or not is_plain_type(first) or any("byval" in each.text for each in column):
            break
        common.append(first)
    return common


class CallRecorder:
    def __init__(self, module: IrModule, machine: Machine, pointer: Callable[[int], Pointer]) -> None:
        self._module, self._machine, self._pointer = module, machine, pointer
        self._indirect_types: dict[str, list[IrType] | None] = {}
        self._indirect_sites: dict[str, list[tuple[CallSite, bool]]] = {}
        #: The functions from which every call through a pointer returns a pointer or nothing.
        self._return_pointers: set[str] = set()
        self._variadic_types: dict[tuple[str, str], list[IrType]] = {}
        #: For each function, whether its signature is plain and whether a call to it may be dropped.
        self._facts: dict[str, tuple[bool, bool]] = {}
        self.calls: list[RecordedCall] = []
        self._seed = 0

    def reset(self, seed: int) -> None:
        self.calls, self._seed = [], seed

    def call(self, name: str) -> None:
        """Act as the external function of that name."""
        function, machine = self._module.functions.get(name), self._machine
        if name in _NEVER_RETURN and not function:
            raise StopRun(Stop.EXITED, f"a call to {name}")
        if not function or name not in self._facts:
            if not function or function.is_compiled or must_be_real(name) or not is_callable(function.signature):
                raise StopRun(Stop.UNSUPPORTED, f"it calls {name}, which the emulator lacks")
            attributes = " ".join((function.attributes, *(site.attributes for site in self._sites.get(name, ()))))
            self._facts[name] = (is_plain(function.signature), bool(_WRITES_NOTHING.search(attributes)))
        (plain, may_be_dropped), signature = self._facts[name], function.signature
        types = [parameter.type for parameter in signature.parameters]
        scalars = machine.arguments(types) if plain else machine.read_mailbox()
        args = tuple(decode(type_, scalars, self._pointer) for type_ in types)
        if plain and signature.variadic:
            types = self._types_with_extras(name, args) or types
            args = self._read(types)
        printed = self._printed(name, list(machine.arguments(types))) if plain and name in _OUTPUT else ()
        if "noreturn" in function.attributes or name in _NEVER_RETURN:
            self.calls.append(RecordedCall(name, self._comparable(args)))
            raise StopRun(Stop.EXITED, f"a call to {name}")
        args, result = self._comparable(args), signature.result
        key = f"{name}{args if may_be_dropped else len(self.calls)}"
        if "returns_twice" in function.attributes:
            answers = [0 for _ in result.type.scalars()]
        elif result.type.kind is TypeKind.POINTER and "noalias" in result.text:
            answers = [machine.memory.allocate(addresses.PAGE)]
        else:
            answers = [self._answer(scalar, f"{key}.{index}") for index, scalar in enumerate(result.type.scalars())]
        for index, parameter in enumerate(signature.parameters):
            if plain and "returned" in parameter.text and re.search(r"(?<![%.\w])returned\b", parameter.text):
                answers = [list(machine.arguments(types))[index] & ((1 << parameter.type.bits) - 1)]
        if not plain:
            machine.write_mailbox(answers)
        elif answers:
            set_result = machine.return_float_bits if result.type.kind is TypeKind.FLOAT else machine.return_integer
            set_result(extended(result, answers[0]))
        if not may_be_dropped:
            answer = decode(result.type, iter(answers), self._pointer) if answers else None
            self.calls.append(RecordedCall(name, args, answer, printed))

    def call_pointer(self, address: int, entry: str) -> None:
        """Act as the function that a generated pointer stands for. `entry` is the function that the run began in."""
        if entry not in self._indirect_types:
            found = [each for name in self._module.reachable(entry) for each in self._indirect_calls(name)]
            sites, known = [site for site, _ in found], all(is_recordable for _, is_recordable in found)
            self._indirect_types[entry] = _common_types(site.signature.parameters for site in sites) if known else None
            results = {site.signature.result.type.kind for site in sites} - {TypeKind.VOID}
            self._return_pointers |= {entry} if results == {TypeKind.POINTER} else set()
        types = self._indirect_types[entry]
        if types is None:
            raise StopRun(Stop.UNSUPPORTED, "it calls a generated pointer whose signature is not known")
        self.calls.append(RecordedCall(f"*{self._pointer(address)}", self._comparable(self._read(types))))
        if entry in self._return_pointers:
            self._machine.return_integer(addresses.REGIONS[len(self.calls) % len(addresses.REGIONS)] << 32)
            return
        # The result's type is not known, and these are valid for every one.
        self._machine.return_integer(zlib.crc32(f"{self._seed} {len(self.calls)}".encode()) >> 8 & bool(self._seed))
        self._machine.return_float_bits(0)

    def _indirect_calls(self, name: str) -> list[tuple[CallSite, bool]]:
        """Return a function's calls through pointers, each with whether it can be recorded."""
        if name not in self._indirect_sites:
            self._indirect_sites[name] = [
                (site, is_plain(site.signature) and not _WRITES_NOTHING.search(site.attributes))
                for site in self._module.calls(name)
                if site.callee.startswith("%")
            ]
        return self._indirect_sites[name]

    @cached_property
    def _sites(self) -> dict[str, list[CallSite]]:
        sites: dict[str, list[CallSite]] = {}
        for name in self._module.functions:
            for site in self._module.calls(name):
                sites.setdefault(unquote(site.callee[1:]), []).append(site)
        return sites

    def _types_with_extras(self, name: str, fixed: Sequence[Value]) -> list[IrType]:
        """Return the types of a variadic call's arguments. Its format string tells which call it is."""
        last = str(fixed[-1]).partition("+")[0] if fixed and isinstance(fixed[-1], Pointer) else ""
        if (name, last) not in self._variadic_types:
            lists = []
            for site in self._sites.get(name, ()):
                given = site.signature.parameters[len(fixed) - 1 : len(fixed)] if last else ()
                named = [unquote(found) for each in given for found in re.findall(rf"@({NAME})", each.text)]
                lists.append((named, site.signature.parameters))
            # A call whose format is computed could be this one too.
            possible = [parameters for named, parameters in lists if not named or last[1:] in named]
            self._variadic_types[name, last] = _common_types(possible)
        return self._variadic_types[name, last]

    def _printed(self, name: str, args: Sequence[int]) -> tuple[bytes, ...]:
        """Read what an output function would print. It may lie on the stack, which is not compared otherwise."""
        memory, first = self._machine.memory, _OUTPUT[name]
        try:
            if name.endswith("write"):
                return (memory.read(args[first], min(args[2] * (1 if first else args[1]), _PRINTED_BYTES)),)
            text = memory.string(args[first], _PRINTED_BYTES)
            kinds = [each for each in _CONVERSION.findall(text) if each != b"%%"] if "printf" in name else []
            pairs = () if b"*" in text else zip(kinds, args[first + 1 :], strict=False)
            return (text, *(memory.string(arg, _PRINTED_BYTES) for kind, arg in pairs if kind == b"%s"))
        except (StopRun, IndexError):
            return ()

    def _read(self, types: Sequence[IrType]) -> tuple[Value, ...]:
        scalars = self._machine.arguments(types)
        return tuple(decode(type_, scalars, self._pointer) for type_ in types)

    def _comparable(self, args: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(self._pointer(arg) if isinstance(arg, int) and arg in addresses.STACK else arg for arg in args)

    def _answer(self, type_: IrType, key: str) -> int:
        chance = zlib.crc32(f"{self._seed} {key}".encode()) >> 4
        if type_.kind is TypeKind.POINTER:
            return addresses.REGIONS[chance % len(addresses.REGIONS)] << 32
        number = _ANSWERS[chance % len(_ANSWERS)] if self._seed else 0
        return float_bits(number, type_.text) if type_.kind is TypeKind.FLOAT else number & ((1 << type_.bits) - 1)
