"""Write the IR of checks and of noise."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import count

from mirviz.execute.addresses import NOISE, NOISE_BYTES
from mirviz.ir.module import IrFunction, IrModule, Parameter
from mirviz.ir.types import NAME, IrType, TypeKind

#: The functions that instrumented code calls. Each takes five `i64` and returns one.
UNDEFINED, ACCESS, ALLOCA, LIFETIME, DISJOINT, COPY = (
    f"mirviz.{name}" for name in ("undefined", "access", "alloca", "lifetime", "disjoint", "copy")
)

UNDEF = re.compile(r'(?<![-\w$.%@!"])(?:undef|poison)\b(?![.:])')

_FAST_FUNCTION = re.compile(
    r'"(?:unsafe|no-nans|no-infs|no-signed-zeros|approx-func)-fp-math"="true"|"denormal-fp-math"="p'
)


@dataclass(frozen=True, slots=True)
class AccessSite:
    writes: bool
    alignment: int
    #: The number of its `!tbaa` tag.
    tag: int | None = None
    #: Whether it has `!noalias`, `!alias.scope` or `!invariant.load`.
    is_scoped: bool = False
    #: Whether it passes the condition under which the value that it writes is poison.
    stores: bool = False


class CheckTables:
    """What the checks of all functions share."""

    def __init__(self, module: IrModule) -> None:
        #: Instrumented code passes a position in one of these lists.
        self.reasons: list[str] = []
        self.sites: list[AccessSite] = []
        self.metadata = dict(re.findall(r"^!(\d+) = (?:distinct )?!\{(.*)\}", module.text, re.MULTILINE))
        hosts = (UNDEFINED, ACCESS, ALLOCA, LIFETIME, DISJOINT, COPY)
        self.declarations = {f"declare i64 @{name}(i64, i64, i64, i64, i64)" for name in hosts}
        self.declarations.add("define hidden i64 @mirviz.nothing(i64, i64, i64, i64, i64) {\n  ret i64 0\n}")


class CheckBuilder:
    """Collects the lines of one instrumented function."""

    def __init__(self, module: IrModule, function: IrFunction, tables: CheckTables, fast_math: bool) -> None:
        self.module, self.types, self.function, self.tables = module, module.types, function, tables
        self.fast = fast_math or bool(_FAST_FUNCTION.search(function.attributes))
        self.numbers = count()
        self.lines: list[str] = []
        #: The lines that go at the start of the entry block.
        self.entry: list[str] = []
        #: The pointer from which each `getelementptr` or cast starts.
        self.derived_from: dict[str, str] = {}
        #: For each value that may be poison, the condition under which it is: an `i1`, or one for each lane.
        self.poisoned: dict[str, str] = {}
        self.flag = self.types.split("i1")[0]
        pointer = module.pointer_to("i8")
        #: The byte in which a function tells its caller whether its result is poison.
        self.returned_poison = f"{pointer} inttoptr (i64 {NOISE + NOISE_BYTES - 1} to {pointer})"

    def poison(self, value: str) -> str:
        """Return the condition under which a value is poison. It may be defined later, so `text` fills it in."""
        return f"\0{value}\0"

    def poison_as(self, type_: IrType, value: str, shape: IrType) -> str:
        """Return that condition for a result of another type. If the lanes do not match, any lane counts for all."""
        condition = self.poison(value)
        if type_.with_scalar("i1") == shape.with_scalar("i1"):
            return condition
        return self.in_all_lanes(shape, self._in_any_lane(type_, condition))

    def in_all_lanes(self, type_: IrType, condition: str) -> str:
        lanes = type_.with_scalar("i1")
        return self.emit(f"select i1 {condition}, {lanes} {self.always(type_)}, {lanes} zeroinitializer")

    def forbid_poison(self, type_: IrType, value: str, what: str) -> None:
        if value.startswith("%"):
            self.forbid(f"{what} that is undefined", self.poison(value), type_)

    def text(self) -> str:
        start = int(self.lines[0].endswith(":"))
        text = "\n".join(("", *self.lines[:start], *self.entry, *self.lines[start:], ""))
        while "\0" in text:
            text = re.sub("\0([^\0]*)\0", lambda found: self.poisoned.get(found[1], "zeroinitializer"), text)
        return text

    def _in_any_lane(self, type_: IrType, condition: str) -> str:
        if type_.kind is not TypeKind.VECTOR:
            return condition
        lanes = [f"extractelement {type_.with_scalar('i1')} {condition}, i32 {lane}" for lane in range(type_.count)]
        return self.either(type_.scalar, [self.emit(lane) for lane in lanes])

    def always(self, type_: IrType) -> str:
        """Return a condition that holds in every lane."""
        return splat(self.types.split(type_.with_scalar("i1"))[0], "true")

    def new_name(self) -> str:
        return f"%mirviz.{next(self.numbers)}"

    def emit(self, instruction: str) -> str:
        name = self.new_name()
        self.lines.append(f"{name} = {instruction}")
        return name

    def host(self, name: str, *arguments: str | int) -> str:
        listed = ", ".join(f"i64 {argument}" for argument in (*arguments, 0, 0, 0, 0)[:5])
        return self.emit(f"call i64 @{name}({listed})")

    def noise(self, type_: IrType, at_entry: bool = False) -> str:
        """Load noise. Narrow integers are cut from whole bytes, since a load assumes that the rest is zero."""
        before = len(self.lines)
        narrow = type_.scalar.kind is TypeKind.INTEGER and type_.scalar.bits % 8
        loaded = type_.with_scalar(f"i{(type_.scalar.bits | 7) + 1}") if narrow else type_.text
        pointer, address = self.module.pointer_to(loaded), NOISE + next(self.numbers) * 24 % (NOISE_BYTES // 2)
        name = self.emit(f"load volatile {loaded}, {pointer} inttoptr (i64 {address} to {pointer}), align 1")
        name = self.emit(f"trunc {loaded} {name} to {type_.text}") if narrow else name
        if type_.scalar.bits:
            self.poisoned[name] = self.always(type_)
        if at_entry:
            self.entry += self.lines[before:]
            del self.lines[before:]
        return name

    def integer(self, type_: IrType, value: str) -> str:
        if type_.kind is TypeKind.POINTER:
            return self.emit(f"ptrtoint {type_.text} {value} to i64")
        return (
            value
            if type_.bits == 64
            else self.emit(f"{'sext' if type_.bits < 64 else 'trunc'} {type_.text} {value} to i64")
        )

    def either(self, type_: IrType, conditions: Iterable[str]) -> str:
        return reduce(lambda left, right: self.emit(f"or {type_.with_scalar('i1')} {left}, {right}"), conditions)

    def forbid(self, reason: str, condition: str = "true", type_: IrType | None = None) -> None:
        """End the run if the condition holds, in any lane."""
        condition = self._in_any_lane(type_ or self.flag, condition)
        self.tables.reasons.append(f"{reason} in {self.function.name}")
        # Calling Python is slow, and a branch would change the predecessors that phis name. So the callee is selected.
        pointer = self.module.pointer_to("i64 (i64, i64, i64, i64, i64)")
        callee = self.emit(f"select i1 {condition}, {pointer} @{UNDEFINED}, {pointer} @mirviz.nothing")
        self.emit(f"call i64 {callee}(i64 {len(self.tables.reasons) - 1}, i64 0, i64 0, i64 0, i64 0)")

    def define(self, result: str, type_: IrType, value: str, poisoned: Iterable[str]) -> None:
        """Define `result` as the value, or as noise in the lanes where one of the conditions holds."""
        condition = self.poisoned[result] = self.either(type_, list(poisoned) or ["zeroinitializer"])
        noise, flags = self.noise(type_), type_.with_scalar("i1")
        self.lines.append(f"{result} = select {flags} {condition}, {type_.text} {noise}, {type_.text} {value}")

    def compare(self, predicate: str, type_: IrType, left: str, right: str | int) -> str:
        return self.emit(f"{predicate} {type_.text} {left}, {splat(type_, right) if isinstance(right, int) else right}")

    def size(self, type_: IrType) -> str:
        pointer = self.module.pointer_to(type_.text)
        return f"ptrtoint ({pointer} getelementptr ({type_.text}, {pointer} null, i32 1) to i64)"


def splat(type_: IrType, scalar: int | str) -> str:
    if isinstance(scalar, int):
        scalar &= (1 << type_.scalar.bits) - 1
    lanes = ", ".join([f"{type_.scalar.text} {scalar}"] * type_.count)
    return f"<{lanes}>" if type_.kind is TypeKind.VECTOR else str(scalar)


def alignment_in(text: str) -> int:
    return int((re.findall(r"(?<![!%.\w])align (\d+)", text) or [0])[0])


def value_of(argument: Parameter) -> str:
    """Return an argument without its attributes."""
    constant = (
        r"(?:getelementptr|inttoptr|ptrtoint|bitcast|blockaddress|splat|add|sub|xor|trunc|dso_local_equivalent)\b.*"
    )
    found = re.search(rf"(?:^| )({constant}|[<{{[].*|[%@]{NAME}|\S+)$", argument.text)
    return found[1] if found else argument.text
