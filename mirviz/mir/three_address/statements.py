"""Parse one line of three-address code into labels and statements.

L1: t = M[p + 4]      =>      the label L1, and %t = LOAD %p, 4
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.mir.three_address.notation import BINARY, COMPARISONS, KEYWORDS, REGISTER, SLOT, UNARY

_TOKEN = re.compile(r"\$?\w++|:=|<<|>>|<=|>=|==|!=|<>|\S")
_COMMENT = re.compile(r"#|//|^\s*;")
_SPELLINGS = {
    **dict.fromkeys((":=", "←"), "="),
    **dict.fromkeys(("≠", "<>"), "!="),
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-"),
    **dict.fromkeys("\N{MULTIPLICATION SIGN}\N{ASTERISK OPERATOR}·", "*"),
    **dict.fromkeys("φϕΦ", "phi"),
    "≤": "<=",
    "≥": ">=",
    "÷": "/",
}
_ARROW = re.compile(r"^((?:\w+\s*:\s*)?\$?\w+\s*(?:\[[^][]*\]\s*)?)<-")
_NUMBER = re.compile(r"[0-9]{1,19}|0[xX][0-9a-fA-F]{1,16}")
_MEMORY = ("M", "mem", "Mem", "MEM")
#: The reader makes these the arguments of the call that follows.
PARAM = "PARAM"


class Token(NamedTuple):
    text: str
    #: Counted from 1.
    line: int
    column: int


@dataclass(frozen=True)
class TacStatement:
    start: Token
    opcode: str
    #: As MIR spells them.
    results: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()
    #: The labels of a branch, or of a PHI's operands.
    labels: tuple[Token, ...] = ()
    #: The 2 of `call f, 2`, whose arguments are the `param` statements before it.
    param_count: int = 0


class ParameterList(NamedTuple):
    """A first line such as `gcd(a, b):` or `live in: a b`. The latter has no name."""

    name: str
    parameters: tuple[str, ...]
    start: Token


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0]


class LineParser:
    def __init__(self, text: str, number: int, file: str) -> None:
        self._text, self._file, self._next = text, file, 0
        code = _ARROW.sub(r"\1= ", without_comment(text).lstrip()).rjust(len(without_comment(text)))
        self._tokens = [Token(_SPELLINGS.get(m[0], m[0]), number, m.start() + 1) for m in _TOKEN.finditer(code)]
        self._end = Token("", number, len(code.rstrip()) + 1)

    def parse(self) -> Iterator[Token | TacStatement | ParameterList]:
        """Yield the line's parts in order. A label is a token."""
        while self._peek():
            if self._take(";"):
                continue
            if found := self._signature() or self._label_definition():
                yield found
                continue
            yield self._statement()
            if self._peek() in BINARY or self._peek() in COMPARISONS:
                raise self._error("a statement has at most one operator; compute the rest into a variable first")
            if self._peek() not in ("", ";"):
                raise self._expected("the end of the statement (a comment begins with #)")

    def _signature(self) -> ParameterList | None:
        start = self._token
        if self._live_list("in"):
            return ParameterList("", self._listed_variables(), start)
        skipped = int(self._peek() in ("function", "def", "proc") and self._peek(2) == "(")
        if self._peek(skipped + 1) != "(" or not (skipped or [each.text for each in self._tokens[-2:]] == [")", ":"]):
            return None
        self._next += skipped
        name = self._word("the function's name")
        self._require("(")
        parameters = self._listed_variables()
        self._require(")")
        self._take(":")
        return ParameterList(name.text, parameters, start)

    def _live_list(self, side: str) -> bool:
        """Take the words `live in:` or `live out:`."""
        words = [self._peek(ahead).lower() for ahead in range(4)]
        forms = (["live", side, ":"], ["live", "-", side, ":"], [f"live{side}", ":"], [f"live_{side}", ":"])
        length = next((len(form) for form in forms if words[: len(form)] == form), 0)
        self._next += length
        return bool(length)

    def _listed_variables(self) -> tuple[str, ...]:
        names = []
        while self._peek() not in ("", ";", ")"):
            names.append(self._slot() or self._variable())
            self._take(",")
        return tuple(names)

    def _label_definition(self) -> Token | None:
        if self._peek() == "(" and self._peek(1).isdecimal() and self._peek(2) == ")":
            label = self._label()
            self._take(":")
            return label
        if self._is_word(self._peek()) and self._peek(1) in ((":", ")", ".") if self._peek().isdecimal() else (":",)):
            is_live_out = self._peek().lower() in ("liveout", "live_out")
            self._next += 0 if is_live_out else 2
            return None if is_live_out else self._tokens[self._next - 2]
        return None

    def _statement(self) -> TacStatement:
        start, word = self._token, self._peek().lower()
        if self._live_list("out"):
            return TacStatement(start, "RET", (), self._listed_variables())
        if self._take("goto"):
            return TacStatement(start, "JMP", labels=(self._label(),))
        if self._take("if", "iffalse", "ifnot"):
            return self._conditional(start, is_negated=word != "if")
        if self._take("return"):
            return TacStatement(start, "RET", (), self._live_out_remark() or self._arguments())
        if self._peek(1) not in ("=", "[", ","):
            if self._take("print"):
                return TacStatement(start, "PRINT", (), self._arguments())
            if self._take("read"):
                return TacStatement(start, "INPUT", self._listed_variables())
            if self._take("param"):
                return TacStatement(start, PARAM, (), (self._value(),))
            if word in ("while", "for", "do", "else"):
                raise self._error(f"there is no '{word}'; write 'if a < b goto L' and 'goto L'")
        if word == "call" or self._peek(1) == "(":
            return self._call(start, ())
        if slot := self._slot():
            self._require("=")
            return TacStatement(start, "SPILL", (), (self._value(), slot))
        if address := self._address():
            self._require("=")
            return TacStatement(start, "STORE", (), (self._value(), *address))
        result = self._variable("a statement, such as 'a = b + 1'")
        if self._take(","):
            return self._swap(start, result)
        self._require("=")
        return self._assignment(start, (result,))

    def _live_out_remark(self) -> tuple[str, ...]:
        """Take `(r1, r3 live out)`, if that ends the line."""
        words = [token.text.lower() for token in self._tokens[self._next :] if token.text != "-"]
        if words[:1] != ["("] or words[-3:] != ["live", "out", ")"]:
            return ()
        self._next += 1
        values = self._arguments()
        self._require("live")
        self._next = len(self._tokens)
        return values

    def _swap(self, start: Token, first: str) -> TacStatement:
        results = (first, self._variable())
        self._require("=")
        if self._arguments() != results[::-1] or len(set(results)) == 1:
            raise self._error("only a swap has two results, as in 'a, b = b, a'", start)
        return TacStatement(start, "SWAP", results, results[::-1])

    def _conditional(self, start: Token, is_negated: bool) -> TacStatement:
        is_bracketed = self._take("(")
        operands, opcode = [self._value()], "BZ" if is_negated else "BNZ"
        if comparison := COMPARISONS.get("==" if self._peek() == "=" else self._peek()):
            self._next += 1
            opposite = dict(zip(COMPARISONS.values(), ("NE", "EQ", "GE", "GT", "LE", "LT"), strict=True))
            operands.append(self._value())
            opcode = "B" + (opposite[comparison] if is_negated else comparison)
        if self._peek() in BINARY:
            raise self._error("a condition compares two values; compute the rest into a variable first")
        if is_bracketed:
            self._require(")")
        self._take("then")
        self._require("goto")
        labels = [self._label()]
        if self._take("else"):
            self._take("goto")
            labels.append(self._label())
        return TacStatement(start, opcode, (), tuple(operands), tuple(labels))

    def _assignment(self, start: Token, results: tuple[str]) -> TacStatement:
        if self._take("phi"):
            return self._phi(start, results)
        if self._take("undefined"):
            return TacStatement(start, "IMPLICIT_DEF", results)
        if self._peek() in ("input", "read") and (self._peek(1), self._peek(2)) == ("(", ")"):
            self._next += 3
            return TacStatement(start, "INPUT", results)
        if self._peek().lower() == "call" or (self._is_word(self._peek()) and self._peek(1) == "("):
            return self._call(start, results)
        if slot := self._slot():
            return TacStatement(start, "RELOAD", results, (slot,))
        if address := self._address():
            return TacStatement(start, "LOAD", results, address)
        if self._peek() == "minus" and self._is_word(self._peek(1)):
            self._next += 1
            return TacStatement(start, "NEG", results, (self._value(),))
        if self._take("!"):
            return TacStatement(start, "EQ", results, (self._value(), "0"))
        if (unary := UNARY.get(self._peek())) and not (unary == "NEG" and self._peek(1)[:1].isdecimal()):
            self._next += 1
            return TacStatement(start, unary, results, (self._value(),))
        left = self._value()
        if opcode := BINARY.get(self._peek()) or COMPARISONS.get(self._peek()):
            self._next += 1
            return TacStatement(start, opcode, results, (left, self._value()))
        return TacStatement(start, "COPY" if left[0] in "%$" else "CONST", results, (left,))

    def _phi(self, start: Token, results: tuple[str]) -> TacStatement:
        self._require("(")
        operands, labels = list[str](), list[Token]()
        while not operands or self._take(","):
            if self._peek(1) == ":":
                labels.append(self._label())
                self._next += 1
            operands.append(self._value())
        self._require(")")
        if len(labels) not in (0, len(operands)):
            raise self._error("give every operand of a phi its label, as in 'phi(L1: a, L2: b)', or none", start)
        return TacStatement(start, "PHI", results, tuple(operands), tuple(labels))

    def _call(self, start: Token, results: tuple[str, ...]) -> TacStatement:
        self._take("call")
        callee = self._word("the name of a function")
        if self._take(","):
            if not (count := self._value()).isdecimal():
                raise self._error(f"write a call with its arguments, as in '{callee.text}(a, b)'", start)
            return TacStatement(start, "CALL", results, (f"@{callee.text}",), param_count=int(count))
        return TacStatement(start, "CALL", results, (f"@{callee.text}", *self._arguments()))

    def _arguments(self) -> tuple[str, ...]:
        is_bracketed = self._take("(")
        values = [] if self._peek() in ("", ";", ")") else [self._value()]
        while values and self._take(","):
            values.append(self._value())
        if self._peek() in BINARY or self._peek() in COMPARISONS:
            raise self._error("only variables and numbers can be passed or returned; compute this into a variable")
        if is_bracketed:
            self._require(")")
        return tuple(values)

    def _slot(self) -> str | None:
        slot = SLOT.fullmatch(self._peek(2))
        if not slot or self._peek() not in _MEMORY or (self._peek(1), self._peek(3)) != ("[", "]"):
            return None
        self._next += 4
        return f"%stack.{int(slot[1])}"

    def _address(self) -> tuple[str, ...]:
        """Take `M[p + 4]`, `a[i]` or `*p`, if that comes next, and return the values whose sum is the address."""
        if self._take("*"):
            return (self._value(),)
        if self._peek(1) != "[":
            return ()
        array = self._variable()
        self._next += 1
        terms = [*([] if array[1:] in _MEMORY else [array]), self._value()]
        if self._take("+") or (self._peek() == "-" and self._peek(1)[:1].isdecimal()):
            terms.append(self._value())
        if self._peek() in BINARY:
            raise self._error("an address is p, p + q, p + 4 or p - 4; compute the rest into a variable first")
        self._require("]")
        return tuple(terms)

    def _value(self) -> str:
        if not self._peek(self._peek() == "-")[:1].isdecimal():
            if self._peek(1) in ("[", "("):
                raise self._error("a load or a call is a statement of its own; put its result in a variable first")
            return self._variable("a variable or a number")
        sign, digits = -1 if self._take("-") else 1, self._peek()
        number = sign * int(digits, 16 if "x" in digits.lower() else 10) if _NUMBER.fullmatch(digits) else None
        if number is None or not -(1 << 63) <= number < 1 << 63 or self._peek(1) == ".":
            raise self._error("a number is an integer of 64 bits, and a name begins with a letter")
        self._next += 1
        return str(number)

    def _variable(self, what: str = "a variable") -> str:
        name = self._peek().removeprefix("$")
        if not self._is_word(name) or name[0].isnumeric() or name.lower() in KEYWORDS:
            raise self._expected(what)
        if SLOT.fullmatch(name):
            raise self._error(f"{name} names a stack slot, as in M[{name}]; give the variable another name")
        if self._peek() != name and not REGISTER.fullmatch(name):
            raise self._error("the registers are r0, r1, r2 and so on")
        self._next += 1
        return f"${name}" if REGISTER.fullmatch(name) else f"%{name}"

    def _label(self) -> Token:
        is_bracketed = self._take("(")
        label = self._word("a label")
        if is_bracketed:
            self._require(")")
        return label

    def _word(self, what: str) -> Token:
        if not self._is_word(self._peek()):
            raise self._expected(what)
        self._next += 1
        return self._tokens[self._next - 1]

    @staticmethod
    def _is_word(text: str) -> bool:
        return text.replace("_", "a").isalnum()

    @property
    def _token(self) -> Token:
        return self._tokens[self._next] if self._next < len(self._tokens) else self._end

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._next + ahead].text if self._next + ahead < len(self._tokens) else ""

    def _take(self, *texts: str) -> bool:
        found = self._peek().lower() in texts
        self._next += found
        return found

    def _require(self, text: str) -> None:
        if not self._take(text):
            raise self._expected(f"'{text}'")

    def _expected(self, what: str) -> MirvizError:
        return self._error(f"expected {what}" + (f", not '{self._peek()[:40]}'" if self._peek() else ""))

    def _error(self, message: str, token: Token | None = None) -> MirvizError:
        _, line, column = token or self._token
        return MirvizError(message, self._file, line, column, self._text)
