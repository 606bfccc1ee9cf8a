"""Call functions whose signatures are not plain, and be called as such functions, without knowing the ABI.

Releases of LLVM pass `i128`, `half`, aggregates and `byval` in different ways. So the compiler under test builds a
harness: a wrapper loads each scalar of the arguments from the mailbox and stores those of the result, and a stub for an
external function does the reverse.
"""

from collections.abc import Iterator
from itertools import count

from mirviz.execute.addresses import HOST, MAILBOX, MAILBOX_BYTES, MAILBOX_SLOT_BYTES, SLOT_BYTES
from mirviz.execute.link import STUB
from mirviz.ir.module import IrFunction, IrModule, Parameter, Signature
from mirviz.ir.types import IrType, TypeKind

WRAPPER = "mirviz.call."


def is_plain_type(type_: IrType) -> bool:
    integer = type_.kind is TypeKind.INTEGER and type_.bits in (1, 8, 16, 32, 64)
    return integer or type_.kind in (TypeKind.POINTER, TypeKind.VOID) or type_.text in ("float", "double")


def is_plain(signature: Signature) -> bool:
    """Tell whether each value travels in one register or stack slot, in the same way in every release."""
    values = (signature.result, *signature.parameters)
    return signature.convention in ("ccc", "fastcc") and all(
        is_plain_type(value.type) and value.passing in ("", "zeroext", "signext") for value in values
    )


def is_callable(signature: Signature) -> bool:
    """Tell whether the mailbox can hold the arguments and the result."""
    types = [value.type for value in (signature.result, *signature.parameters)]
    passing = " ".join(value.passing for value in signature.parameters)
    return (
        sum(map(_scalar_count, types)) <= MAILBOX_BYTES // MAILBOX_SLOT_BYTES
        and all(0 < scalar.bits <= 8 * MAILBOX_SLOT_BYTES for type_ in types for scalar in type_.scalars())
        and not any(word in passing for word in ("swifterror", "inalloca", "preallocated"))
        and "intr" not in signature.convention
    )


def _scalar_count(type_: IrType) -> int:
    return sum(map(_scalar_count, type_.members)) * max(type_.count, 1) or 1


def harness_ir(module: IrModule) -> str:
    """Return the IR of the wrappers and stubs that a module needs. It is empty if all signatures are plain."""
    pieces = []
    for slot, function in enumerate(module.functions.values(), 1):
        signature = function.signature
        if not function.name.startswith("llvm.") and not is_plain(signature) and is_callable(signature):
            writer = _HarnessWriter(module, function)
            pieces.append(writer.wrapper() if function.is_compiled else writer.stub(HOST + slot * SLOT_BYTES))
    if not pieces:
        return ""
    shared = (line for line in module.text.splitlines() if line.lstrip().startswith("target ") or _is_type(line))
    return "\n".join((*shared, *pieces))


def _is_type(line: str) -> bool:
    return line.lstrip().startswith("%") and " = type " in line


def _typed(value: Parameter) -> str:
    return f"{value.type.text} {value.passing}"


class _HarnessWriter:
    def __init__(self, module: IrModule, function: IrFunction) -> None:
        self._module, self._signature, self._spelling = module, function.signature, function.spelling
        self._lines: list[str] = []
        self._names = (f"%v{number}" for number in count())
        result = self._signature.result
        self._returns = f"{self._signature.convention} {result.passing} {result.type.text}"

    def wrapper(self) -> str:
        signature, slots = self._signature, count()
        arguments = ", ".join(f"{_typed(each)} {self._load(each.type, slots)}" for each in signature.parameters)
        dots = ["..."] * signature.variadic
        types = ", ".join([each.type.text for each in signature.parameters] + dots)
        call = f"call {self._returns} ({types}) @{self._spelling}({arguments})"
        if signature.result.type.kind is TypeKind.VOID:
            self._lines.append(call)
        else:
            self._store(signature.result.type, self._emit(call), count())
        declared = ", ".join([*map(_typed, signature.parameters), *dots])
        return f"declare {self._returns} @{self._spelling}({declared})\n" + self._define("void", WRAPPER, "", "void")

    def stub(self, host: int) -> str:
        slots, result = count(), self._signature.result.type
        for index, parameter in enumerate(self._signature.parameters):
            self._store(parameter.type, f"%p{index}", slots)
        self._lines.append(f"call void inttoptr (i64 {host} to {self._module.pointer_to('void ()')})()")
        returned = "void" if result.kind is TypeKind.VOID else f"{result.text} {self._load(result, count())}"
        listed = ", ".join(f"{_typed(each)} %p{index}" for index, each in enumerate(self._signature.parameters))
        return self._define(self._returns, STUB, listed, returned)

    def _define(self, returns: str, prefix: str, parameters: str, returned: str) -> str:
        name = prefix + self._spelling.strip('"').removeprefix("\\01")
        return "\n  ".join(
            (f'define {returns} @"{name}"({parameters}) nounwind {{', *self._lines, f"ret {returned}\n}}")
        )

    def _emit(self, instruction: str) -> str:
        name = next(self._names)
        self._lines.append(f"{name} = {instruction}")
        return name

    def _slot(self, type_: IrType, slots: Iterator[int]) -> str:
        pointer = self._module.pointer_to(type_.text)
        return f"{pointer} inttoptr (i64 {MAILBOX + next(slots) * MAILBOX_SLOT_BYTES} to {pointer})"

    def _load(self, type_: IrType, slots: Iterator[int]) -> str:
        if type_.bits:
            return self._emit(f"load volatile {type_.text}, {self._slot(type_, slots)}")
        whole = "zeroinitializer"
        for index, part in enumerate(type_.parts):
            operands = f"{type_.text} {whole}, {part.text} {self._load(part, slots)}"
            is_vector = type_.kind is TypeKind.VECTOR
            whole = self._emit(
                f"insertelement {operands}, i32 {index}" if is_vector else f"insertvalue {operands}, {index}"
            )
        return whole

    def _store(self, type_: IrType, value: str, slots: Iterator[int]) -> None:
        if type_.bits:
            self._lines.append(f"store volatile {type_.text} {value}, {self._slot(type_, slots)}")
        for index, part in enumerate(type_.parts):
            if type_.kind is TypeKind.VECTOR:
                self._store(part, self._emit(f"extractelement {type_.text} {value}, i32 {index}"), slots)
            else:
                self._store(part, self._emit(f"extractvalue {type_.text} {value}, {index}"), slots)
