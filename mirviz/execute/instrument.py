"""Rewrite IR so that a run shows whether it was defined.

Undefined behaviour calls back into Python, which ends the run. A value that is merely undefined (poison, undef, the
payload of a NaN, the result of a fast-math operation) is replaced by noise that Python can change. If other noise
changes the outcome, the outcome depends on such a value. Poison that is only passed along changes nothing.

    %r = add nsw i32 %a, %b    =>    %sum = add i32 %a, %b
                                     %r = select i1 <it overflowed>, i32 <noise>, i32 %sum
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import count

from mirviz.execute.addresses import NOISE, NOISE_BYTES
from mirviz.ir.module import IrFunction, IrModule, Parameter, unquote
from mirviz.ir.types import NAME, IrType, TypeKind, split_operands

#: The functions that instrumented code calls. Each takes four `i64` and returns one.
REQUIRE, ACCESS, ALLOCA, LIFETIME, DISJOINT = (
    f"mirviz.{name}" for name in ("require", "access", "alloca", "lifetime", "disjoint")
)

_INSTRUCTION = re.compile(rf"\s*(?:(%{NAME}) = )?(?:(?:tail|musttail|notail) )?([a-z_]+)\b ?(.*)")
_COMMENT = re.compile(r'("[^"\n]*")|;.*')
_UNDEF = re.compile(r'(?<![-\w$.%@!"])(?:undef|poison)\b(?![.:])')
_FAST_MATH = re.compile(r"\b(?:fast|reassoc|nsz|arcp|afn|contract)\b")
_FAST_FUNCTION = re.compile(
    r'"(?:unsafe|no-nans|no-infs|no-signed-zeros|approx-func)-fp-math"="true"|"denormal-fp-math"="p'
)
_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "frem", "fpext", "fptrunc")
#: Intrinsics whose results may differ from one build to the next.
_BUILD_DEPENDENT = re.compile(
    r"@llvm\.(?:objectsize|is\.constant|\w*address\b(?<!threadlocal.address)|addressofreturnaddress|sponentry|read\w*counter|read_\w*register"
    r"|powi|canonicalize|allow\.)"
)
_MIN_MAX = re.compile(r"@(?:llvm\.(?:min|max)(?:imum)?num\.|fm(?:in|ax)f?$)")


@dataclass(frozen=True, slots=True)
class AccessSite:
    writes: bool
    alignment: int
    #: The number of its `!tbaa` tag.
    tag: int | None = None
    #: Whether it has `!noalias`, `!alias.scope` or `!invariant.load`.
    is_scoped: bool = False


class InstrumentedModule:
    def __init__(self, module: IrModule, fast_math: bool = False) -> None:
        self.module, self.fast_math = module, fast_math
        #: Instrumented code passes a position in one of these lists.
        self.reasons: list[str] = []
        self.sites: list[AccessSite] = []
        self.metadata = dict(re.findall(r"^!(\d+) = (?:distinct )?!\{(.*)\}", module.text, re.MULTILINE))
        self.declarations = {
            f"declare i64 @{name}(i64, i64, i64, i64)" for name in (REQUIRE, ACCESS, ALLOCA, LIFETIME, DISJOINT)
        }
        text = module.with_bodies(lambda function: _FunctionRewriter(self, function).body())
        self.text = "\n".join((text, *sorted(self.declarations)))


class _FunctionRewriter:
    def __init__(self, whole: InstrumentedModule, function: IrFunction) -> None:
        self._whole, self._module, self._function = whole, whole.module, function
        self._types = whole.module.types
        self._fast = whole.fast_math or bool(_FAST_FUNCTION.search(function.attributes))
        self._numbers = count()
        self._lines: list[str] = []
        self._entry: list[str] = []
        self._code = _COMMENT.sub(lambda found: found[1] or "", function.body or "")
        #: The pointer from which each `getelementptr` or cast starts.
        self._derived_from: dict[str, str] = {}

    def body(self) -> str:
        if "available_externally" in self._function.header or re.search(r"\bnaked\b", self._function.attributes):
            return self._code
        self._check_parameters()
        self._entry, self._lines = self._lines, []
        lines = re.sub(rf"(?m)^[ \t]*({NAME}:)", r"\1\n", self._code).splitlines()
        for line in filter(str.strip, lines):
            found = _INSTRUCTION.fullmatch(line.rstrip())
            if found and not line.rstrip().endswith(":"):
                self._rewrite(found[1] or "", found[2], found[3])
            else:
                self._lines.append(line)
        start = int(self._lines[0].endswith(":"))
        return "\n".join(("", *self._lines[:start], *self._entry, *self._lines[start:], ""))

    # Pieces of IR

    def _emit(self, instruction: str) -> str:
        name = f"%mirviz.{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name

    def _host(self, name: str, *arguments: str | int) -> str:
        listed = ", ".join(f"i64 {argument}" for argument in (*arguments, 0, 0, 0)[:4])
        return self._emit(f"call i64 @{name}({listed})")

    def _noise(self, type_: IrType, at_entry: bool = False) -> str:
        """Load noise. Narrow integers are cut from whole bytes, since a load assumes that the rest is zero."""
        before = len(self._lines)
        narrow = type_.scalar.kind is TypeKind.INTEGER and type_.scalar.bits % 8
        loaded = type_.with_scalar(f"i{(type_.scalar.bits | 7) + 1}") if narrow else type_.text
        pointer, address = self._module.pointer_to(loaded), NOISE + next(self._numbers) * 24 % (NOISE_BYTES // 2)
        name = self._emit(f"load volatile {loaded}, {pointer} inttoptr (i64 {address} to {pointer}), align 1")
        name = self._emit(f"trunc {loaded} {name} to {type_.text}") if narrow else name
        if at_entry:
            self._entry += self._lines[before:]
            del self._lines[before:]
        return name

    def _integer(self, type_: IrType, value: str) -> str:
        if type_.kind is TypeKind.POINTER:
            return self._emit(f"ptrtoint {type_.text} {value} to i64")
        return (
            value
            if type_.bits == 64
            else self._emit(f"{'sext' if type_.bits < 64 else 'trunc'} {type_.text} {value} to i64")
        )

    def _any(self, type_: IrType, conditions: Iterable[str]) -> str:
        return reduce(lambda left, right: self._emit(f"or {type_.with_scalar('i1')} {left}, {right}"), conditions)

    def _forbid(self, reason: str, condition: str = "true", type_: IrType | None = None) -> None:
        """End the run if the condition holds, in any lane."""
        if type_ and type_.kind is TypeKind.VECTOR:
            lanes = [f"extractelement {type_.with_scalar('i1')} {condition}, i32 {lane}" for lane in range(type_.count)]
            condition = self._any(type_.scalar, [self._emit(lane) for lane in lanes])
        self._whole.reasons.append(f"{reason} in {self._function.name}")
        self._host(REQUIRE, self._emit(f"zext i1 {condition} to i64"), len(self._whole.reasons) - 1)

    def _define(self, result: str, type_: IrType, value: str, poisoned: Iterable[str]) -> None:
        """Define `result` as the value, or as noise in the lanes where one of the conditions holds."""
        condition = self._any(type_, list(poisoned) or ["zeroinitializer"])
        noise, flags = self._noise(type_), type_.with_scalar("i1")
        self._lines.append(f"{result} = select {flags} {condition}, {type_.text} {noise}, {type_.text} {value}")

    def _compare(self, predicate: str, type_: IrType, left: str, right: str | int) -> str:
        return self._emit(
            f"{predicate} {type_.text} {left}, {_splat(type_, right) if isinstance(right, int) else right}"
        )

    # Instructions

    def _rewrite(self, result: str, opcode: str, rest: str) -> None:
        if _UNDEF.search(rest):
            rest = self._without_undef(opcode, rest)
        rewrite = _REWRITES.get(opcode)
        if not rewrite or not rewrite(self, result, opcode, rest):
            self._lines.append(f"{result}{' = ' * bool(result)}{opcode} {rest}")

    def _without_undef(self, opcode: str, rest: str) -> str:
        if "@llvm.dbg." in rest:
            return rest
        mask = ""
        if opcode == "shufflevector":
            first, second, *masks = split_operands(rest)
            rest, mask = f"{first}, {second}", ", " + ", ".join(masks)
        own = self._types.find(rest)[1]

        def replacement(found: re.Match[str]) -> str:
            before = rest[: found.start()].rstrip()
            if opcode == "phi" and before.endswith("["):
                return self._noise(own, at_entry=True)
            stated = re.search(
                r"(?:[<{[][^<>{}[\]]*[]}>]|[%\w.]+)\**$",
                re.sub(r"(?: (?:noundef|signext|zeroext|nonnull))+$", "", before),
            )
            type_ = self._types.split(stated[0])[0] if stated else own
            if before.count("<") + before.count("{") > before.count(">") + before.count("}"):
                # A constant cannot hold noise. Any value that the plain build did not choose shows a dependence.
                return {TypeKind.INTEGER: "-1", TypeKind.FLOAT: "-2.5"}.get(type_.kind, found[0])
            if type_.kind is TypeKind.OTHER or (before.endswith(",") and opcode in ("call", "invoke")):
                self._forbid("an undefined operand")
                return found[0]
            return self._noise(type_)

        return _UNDEF.sub(replacement, rest) + mask

    def _binary(self, result: str, opcode: str, rest: str) -> bool:
        words, type_, operands = self._types.find(rest)
        flags, (left, right) = words.split(), split_operands(operands)[:2]
        width, text = type_.scalar.bits, type_.text
        shifts = opcode in ("shl", "lshr", "ashr")
        if opcode.endswith(("div", "rem")):
            self._forbid("a division by zero", self._compare("icmp eq", type_, right, 0), type_)
        if opcode in ("sdiv", "srem"):
            ends = self._compare("icmp eq", type_, left, -1 << width - 1), self._compare("icmp eq", type_, right, -1)
            self._forbid(
                "a division that overflows", self._emit(f"and {type_.with_scalar('i1')} {', '.join(ends)}"), type_
            )
        if not (result and width and (flags or shifts)):
            return False
        value = self._emit(f"{opcode} {text} {left}, {right}")
        poisoned = [self._compare("icmp uge", type_, right, width)] if shifts and width > 1 else []
        for flag in flags:
            if flag == "disjoint":
                poisoned.append(self._compare("icmp ne", type_, self._emit(f"and {text} {left}, {right}"), 0))
            elif shifts or flag == "exact":
                inverse = {"nsw": "ashr", "nuw": "lshr", "exact": "shl" if shifts else "mul"}[flag]
                poisoned.append(self._compare("icmp ne", type_, self._emit(f"{inverse} {text} {value}, {right}"), left))
            else:
                wide, extend = type_.with_scalar(f"i{2 * width}"), "sext" if flag == "nsw" else "zext"
                first, second, kept = [self._emit(f"{extend} {text} {each} to {wide}") for each in (left, right, value)]
                poisoned.append(
                    self._emit(f"icmp ne {wide} {self._emit(f'{opcode} {wide} {first}, {second}')}, {kept}")
                )
        self._define(result, type_, value, poisoned)
        return True

    def _cast(self, result: str, opcode: str, rest: str) -> bool:
        words, source, operand = self._types.find(rest)
        given, _, after = split_operands(operand)[0].rpartition(" to ")
        target = self._types.split(after)[0]
        if opcode == "bitcast":
            self._derived_from[result] = given
        if not result or not target.scalar.bits or opcode == "bitcast" or not (words or opcode.startswith("fp")):
            return False
        value, poisoned = self._emit(f"{opcode} {source.text} {given} to {target.text}"), []
        if opcode in ("fptosi", "fptoui"):
            # The result fits if it converts back to within one of the operand, and is not the processor's clamped value.
            back = self._emit(f"{opcode[4]}itofp {target.text} {value} to {source.text}")
            error = self._emit(f"fsub {source.text} {given}, {back}")
            if source.scalar.text not in ("half", "bfloat", "float", "double"):
                narrow = source.with_scalar("double")
                error, source = self._emit(f"fptrunc {source.text} {error} to {narrow}"), self._types.split(narrow)[0]
            square = self._emit(f"fmul {source.text} {error}, {error}")
            poisoned.append(self._compare("fcmp uge", source, square, _splat(source, "1.0")))
            if target.scalar.bits > 8:
                poisoned.append(
                    self._compare("icmp eq", target, value, (1 << target.scalar.bits - (opcode == "fptosi")) - 1)
                )
        elif opcode in _ARITHMETIC:
            poisoned += self._inexact(words, target, value, [])
        for flag in words.split():
            if flag == "nneg":
                poisoned.append(self._compare("icmp slt", source, given, 0))
            elif flag in ("nsw", "nuw"):
                back = self._emit(f"{'sext' if flag == 'nsw' else 'zext'} {target.text} {value} to {source.text}")
                poisoned.append(self._compare("icmp ne", source, back, given))
        self._define(result, target, value, poisoned)
        return True

    def _inexact(
        self, flags: str, type_: IrType, value: str, operands: Iterable[str], nan: bool = True
    ) -> Iterator[str]:
        """Yield the conditions under which a floating-point result is not fixed bit for bit."""
        if self._fast or _FAST_MATH.search(flags) or "ninf" in flags:
            yield _splat(self._types.split(type_.with_scalar("i1"))[0], "true")
        elif nan or "nnan" in flags:
            yield from (self._compare("fcmp uno", type_, each, each) for each in (value, *operands))

    def _floating(self, result: str, opcode: str, rest: str) -> bool:
        words, type_, operands = self._types.find(rest)
        if opcode == "select":
            type_ = self._types.split(split_operands(operands)[1])[0]
        if not result or type_.scalar.kind is not TypeKind.FLOAT:
            return False
        value = self._emit(f"{opcode} {rest}")
        self._define(result, type_, value, self._inexact(words, type_, value, [], nan=opcode in _ARITHMETIC))
        return True

    def _comparison(self, result: str, opcode: str, rest: str) -> bool:
        words, type_, operands = self._types.find(rest)
        *flags, predicate = words.split()
        if not result or not type_.scalar.bits or not (flags or (self._fast and opcode == "fcmp")):
            return False
        left, right = split_operands(operands)[:2]
        value = self._compare(f"{opcode} {predicate}", type_, left, right)
        if opcode == "icmp":
            orders = [self._compare(f"icmp {order}", type_, left, right) for order in ("slt", "ult")]
            poisoned = [self._emit(f"xor {type_.with_scalar('i1')} {', '.join(orders)}")]
        else:  # x - x is a NaN for a NaN and for an infinity
            differences = [self._emit(f"fsub {type_.text} {each}, {each}") for each in (left, right)]
            poisoned = [self._compare("fcmp uno", type_, *differences)]
        self._define(result, self._types.split(type_.with_scalar("i1"))[0], value, poisoned)
        return True

    def _lanes(self, result: str, opcode: str, rest: str) -> bool:
        operands = [self._types.split(each) for each in split_operands(rest) if not each.startswith("!")]
        (vector, _), (last, index) = operands[0], operands[-1]
        if vector.kind is not TypeKind.VECTOR:
            return False
        if opcode != "shufflevector":
            if not index.isdigit() or int(index) >= vector.count:
                beyond = self._emit(f"icmp uge i64 {self._integer(last, index)}, {vector.count}")
                self._forbid("an index beyond the end of a vector", beyond)
            return False
        if not result or not _UNDEF.search(index):
            return False
        lanes = split_operands(index[1:-1]) if index.startswith("<") else [index] * last.count
        unset = ", ".join(f"i1 {int(bool(_UNDEF.search(lane)))}" for lane in lanes)
        type_ = self._types.split(last.with_scalar(vector.scalar.text))[0]
        self._define(result, type_, self._emit(f"{opcode} {rest}"), [f"<{unset}>"])
        return True

    def _address(self, result: str, opcode: str, rest: str) -> bool:
        words, element, after = self._types.find(rest)
        (pointer, base), *indices = (self._types.split(each) for each in split_operands(after)[1:] if each[0] != "!")
        self._derived_from[result] = base
        if not (result and words) or any(not type_.bits for type_, _ in ((pointer, base), *indices)):
            return False
        if pointer.text != "ptr":  # the result's type is not written
            return False
        value, word = self._emit(f"{opcode} {element.text}{after}"), self._types.split("i64")[0]
        distance = self._emit(f"sub i64 {self._integer(pointer, value)}, {self._integer(pointer, base)}")
        variable = [self._integer(type_, index) for type_, index in indices if index.startswith("%")]
        # No object here is as large as this, so a longer step leaves its object.
        poisoned = [
            self._compare("icmp uge", word, self._emit(f"add i64 {each}, {1 << 30}"), 1 << 31)
            for each in (distance, *variable)
        ]
        if "nuw" in words:
            poisoned += (self._compare("icmp slt", word, each, 0) for each in variable)
        self._define(result, pointer, value, poisoned)
        return True

    def _size(self, type_: IrType) -> str:
        pointer = self._module.pointer_to(type_.text)
        return f"ptrtoint ({pointer} getelementptr ({type_.text}, {pointer} null, i32 1) to i64)"

    def _alloca(self, result: str, _: str, rest: str) -> bool:
        words, type_, after = self._types.find(rest)
        if words or not result or type_.kind is TypeKind.OTHER:
            return False
        counts = [self._types.split(each) for each in split_operands(after)[1:] if re.match(r"i\d", each)]
        number = self._integer(*counts[0]) if counts else 1
        address = self._host(ALLOCA, self._size(type_), number, _alignment(after) or 16)
        self._lines.append(f"{result} = inttoptr i64 {address} to {self._module.pointer_to(type_.text)}")
        return True

    def _access(
        self, pointer: Parameter | tuple[IrType, str], size: str | int, writes: bool, text: str, alignment: int
    ) -> None:
        type_, value = (pointer.type, _value(pointer)) if isinstance(pointer, Parameter) else pointer
        if type_.kind is not TypeKind.POINTER:
            self._forbid("an access to another address space")
            return
        base = value
        while base in self._derived_from and self._derived_from[base] != base:
            base = self._derived_from[base]
        if not base.startswith("%") and (named := re.search(f"@{NAME}", base)):
            base = named[0]
        # With typed pointers, the type of the base is not known.
        start = self._integer(type_, base if type_.text == "ptr" else value)
        tag = re.search(r"!tbaa !(\d+)", text)
        scoped = bool(re.search(r"!(?:noalias|alias\.scope|invariant\.load) ", text))
        self._whole.sites.append(AccessSite(writes, alignment or 1, int(tag[1]) if tag else None, scoped))
        self._host(ACCESS, self._integer(type_, value), start, size, len(self._whole.sites) - 1)

    def _memory(self, result: str, opcode: str, rest: str) -> bool:
        first, second = (self._types.find(each)[1:] for each in split_operands(rest)[:2])
        (type_, _), (pointer, address) = (first, second) if opcode in ("load", "store") else (second, first)
        address = re.sub(r" (?:syncscope\(.*\) )?(?:unordered|monotonic|acquire|release|seq_cst)$", "", address)
        bits = type_.scalar.bits * max(type_.count, 1) if type_.scalar.bits else 0
        size = (bits + 7) // 8
        natural = 1 << max(size - 1, 0).bit_length()
        self._access((pointer, address), size or self._size(type_), opcode != "load", rest, _alignment(rest) or natural)
        if type_.kind is TypeKind.VECTOR and bits % 8:
            self._forbid("an access to a vector that does not fill its last byte")
        elif opcode == "load" and bits % 8:
            whole = self._module.pointer_to(f"i{8 * size}")
            stored = self._emit(
                f"load i{8 * size}, {whole} {self._emit(f'bitcast {pointer.text} {address} to {whole}')}, align 1"
            )
            self._forbid(
                f"a load of an {type_.text} that was not stored as one",
                self._emit(f"icmp uge i{8 * size} {stored}, {1 << bits}"),
            )
        if opcode != "load" or not result or not re.search("!(?:range|nonnull|align) ", rest):
            return False
        value = self._emit(f"load {rest.partition(', !')[0]}")
        self._define(result, type_, value, self._broken_promises(type_, value, rest))
        return True

    def _broken_promises(self, type_: IrType, value: str, text: str) -> Iterator[str]:
        """Yield the conditions under which a value breaks its attributes or metadata."""
        if type_.scalar.kind is TypeKind.INTEGER:
            tagged = re.search(r"!range !(\d+)", text)
            listed = (
                [[int(each) for each in re.findall(r" (-?\d+)", self._whole.metadata.get(tagged[1], ""))]]
                if tagged
                else []
            )
            for bounds in (
                *listed,
                *([int(low), int(high)] for low, high in re.findall(r"range\(i\d+ (-?\d+), (-?\d+)\)", text)),
            ):
                outside = [
                    self._compare(
                        "icmp uge", type_, self._emit(f"sub {type_.text} {value}, {_splat(type_, low)}"), high - low
                    )
                    for low, high in zip(bounds[::2], bounds[1::2], strict=False)
                ]
                if outside:
                    yield reduce(
                        lambda left, right: self._emit(f"and {type_.with_scalar('i1')} {left}, {right}"), outside
                    )
        elif type_.kind is TypeKind.POINTER:
            if re.search(r"\bnonnull\b|\bdereferenceable\(", text):
                yield self._compare("icmp eq", type_, value, "null")
            tagged = re.search(r"!align !(\d+)", text)
            alignment = (
                self._whole.metadata.get(tagged[1], "1").split()[-1] if tagged else "!" not in text and _alignment(text)
            )
            if alignment:
                yield self._emit(
                    f"icmp ne i64 {self._emit(f'and i64 {self._integer(type_, value)}, {int(alignment) - 1}')}, 0"
                )
        elif type_.scalar.kind is TypeKind.FLOAT and "nofpclass" in text:
            if re.search(r"nofpclass\([^)]*(?:zero|sub|norm|all)", text):
                yield _splat(self._types.split(type_.with_scalar("i1"))[0], "true")
            difference = self._emit(f"fsub {type_.text} {value}, {value}")
            yield self._compare("fcmp uno", type_, difference, difference)

    def _require_promises(self, type_: IrType, value: str, text: str, what: str) -> None:
        for broken in self._broken_promises(type_, value, text):
            self._forbid(f"{what} that breaks its attributes", broken, type_)

    def _check_parameters(self) -> None:
        unnamed, pointers = count(), []
        for parameter in self._function.signature.parameters:
            named = re.search(rf"(?:^| )(%{NAME})$", parameter.text)
            name = named[1] if named else f"%{next(unnamed)}"
            if named and name[1:].isdigit():
                unnamed = count(int(name[1:]) + 1)
            attributes = parameter.text.removesuffix(name)
            self._require_promises(parameter.type, name, attributes, "an argument")
            if parameter.type.kind is TypeKind.POINTER:
                pointers.append((self._integer(parameter.type, name), "noalias" in attributes))
        for pointer, is_noalias in pointers:
            for other, _ in pointers if is_noalias else ():
                self._host(DISJOINT, pointer, other if other != pointer else 0)

    def _call(self, result: str, opcode: str, rest: str) -> bool:
        site = self._module.call_site(rest)
        if not site or site.callee.startswith("@llvm.dbg."):
            return False
        callee, arguments, returned = site.callee, site.signature.parameters, site.signature.result
        declared = self._module.functions.get(unquote(callee[1:]))
        if callee.startswith("@llvm.lifetime."):
            self._host(LIFETIME, self._integer(arguments[-1].type, _value(arguments[-1])), int(".start" in callee))
            return True
        if callee.startswith(("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")):
            size = self._integer(arguments[2].type, _value(arguments[2]))
            pointers = [each for each in arguments[:2] if each.type.kind is TypeKind.POINTER]
            for index, pointer in enumerate(pointers):
                self._access(pointer, size, not index, site.attributes, _alignment(pointer.text))
            if "memcpy" in callee:
                self._host(DISJOINT, *(self._integer(each.type, _value(each)) for each in pointers), size, 1)
        elif callee == "@llvm.assume":
            self._forbid("an assumption that is false", self._emit(f"xor i1 {_value(arguments[0])}, true"))
        elif (
            declared
            and declared.is_compiled
            and _shape(declared.signature.parameters, declared.signature.convention)
            != _shape(arguments[: len(declared.signature.parameters)], site.signature.convention)
        ):
            self._forbid("a call that does not match its callee")
        for argument in arguments if not callee.startswith("@llvm.") else ():
            value = _value(argument)
            self._require_promises(argument.type, value, argument.text.removesuffix(value), "an argument")
        if opcode == "invoke" or not result or not returned.type.scalar.bits:
            return False
        plain = re.sub(r"range\(i\d+ [^)]*\)|nofpclass\([^)]*\)|, !range !\d+", "", rest)
        type_, value = returned.type, self._emit(f"call {plain}")
        promises = f"{returned.text} {declared.signature.result.text if declared else ''}"
        poisoned = list(self._broken_promises(type_, value, promises + "".join(re.findall(r" !range !\d+", rest))))
        self._define(result, type_, value, [*poisoned, *self._open_results(callee, returned, arguments, value)])
        return True

    def _open_results(
        self, callee: str, returned: Parameter, arguments: tuple[Parameter, ...], value: str
    ) -> Iterator[str]:
        """Yield the conditions under which an intrinsic or library function may give more than one result."""
        type_, given = returned.type, [_value(each) for each in arguments]
        if _BUILD_DEPENDENT.match(callee):
            yield _splat(self._types.split(type_.with_scalar("i1"))[0], "true")
        elif callee.startswith(("@llvm.ctlz.", "@llvm.cttz.", "@llvm.abs.")) and given[1] in ("true", "1"):
            yield self._compare("icmp eq", type_, given[0], -1 << type_.scalar.bits - 1 if ".abs." in callee else 0)
        elif callee.startswith(("@llvm.sshl.sat", "@llvm.ushl.sat")):
            yield self._compare("icmp uge", type_, given[1], type_.scalar.bits)
        elif type_.scalar.kind is TypeKind.FLOAT:
            yield from self._inexact(returned.text, type_, value, given if _MIN_MAX.match(callee) else [])
            if _MIN_MAX.match(callee):  # either zero may come out
                yield self._compare(
                    "fcmp oeq", type_, self._emit(f"fsub {type_.text} {given[0]}, {given[1]}"), "zeroinitializer"
                )
            if callee.startswith("@llvm.fmuladd."):
                fma, operands = callee.replace("fmuladd", "fma"), ", ".join(f"{type_.text} {each}" for each in given)
                if fma[1:] not in self._module.functions:
                    self._whole.declarations.add(f"declare {type_.text} {fma}({', '.join([type_.text] * 3)})")
                apart = self._emit(
                    f"fadd {type_.text} {self._emit(f'fmul {type_.text} {given[0]}, {given[1]}')}, {given[2]}"
                )
                yield self._compare("fcmp une", type_, apart, self._emit(f"call {type_.text} {fma}({operands})"))

    def _unreachable(self, *_: str) -> bool:
        self._forbid("an unreachable instruction")
        return False


def _splat(type_: IrType, scalar: int | str) -> str:
    if isinstance(scalar, int):
        scalar &= (1 << type_.scalar.bits) - 1
    lanes = ", ".join([f"{type_.scalar.text} {scalar}"] * type_.count)
    return f"<{lanes}>" if type_.kind is TypeKind.VECTOR else str(scalar)


def _alignment(text: str) -> int:
    return int((re.findall(r"(?<![!%.\w])align (\d+)", text) or [0])[0])


def _value(argument: Parameter) -> str:
    """Return an argument without its attributes."""
    constant = (
        r"(?:getelementptr|inttoptr|ptrtoint|bitcast|blockaddress|splat|add|sub|xor|trunc|dso_local_equivalent)\b.*"
    )
    found = re.search(rf"(?:^| )({constant}|[<{{[].*|[%@]{NAME}|\S+)$", argument.text)
    return found[1] if found else argument.text


def _shape(parameters: Iterable[Parameter], convention: str) -> tuple[object, ...]:
    return (convention, *((each.type.kind, each.type.bits) for each in parameters))


_REWRITES = {
    **dict.fromkeys(
        ("add", "sub", "mul", "shl", "lshr", "ashr", "or", "udiv", "sdiv", "urem", "srem"), _FunctionRewriter._binary
    ),
    **dict.fromkeys(
        ("trunc", "zext", "uitofp", "fptosi", "fptoui", "fpext", "fptrunc", "bitcast"), _FunctionRewriter._cast
    ),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "select"), _FunctionRewriter._floating),
    **dict.fromkeys(("icmp", "fcmp"), _FunctionRewriter._comparison),
    **dict.fromkeys(("extractelement", "insertelement", "shufflevector"), _FunctionRewriter._lanes),
    **dict.fromkeys(("load", "store", "atomicrmw", "cmpxchg"), _FunctionRewriter._memory),
    **dict.fromkeys(("call", "invoke"), _FunctionRewriter._call),
    "getelementptr": _FunctionRewriter._address,
    "alloca": _FunctionRewriter._alloca,
    "unreachable": _FunctionRewriter._unreachable,
}
