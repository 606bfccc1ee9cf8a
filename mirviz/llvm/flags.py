"""Which flags may be taken from a file, and what a test's RUN: lines ask of llc.

Opening a file must not load a plug-in, write a file or read a file of further options. So only flags that choose a
target, a pipeline or a heuristic are taken, and only with values that cannot be paths.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from mirviz import targets
from mirviz.errors import MirvizError

VERIFY = "-verify-machineinstrs"

_PIPELINE = "run-pass|passes|(?:start|stop)-(?:before|after)"
_TARGET = (
    "mtriple|march|mcpu|mtune|mattr|target-abi|float-abi|relocation-model|code-model|frame-pointer|exception-model"
    "|fp-contract"
)
_TAKES_VALUE = (
    f"{_PIPELINE}|{_TARGET}|regalloc|stress-regalloc|global-isel-abort|x86-asm-syntax|split-spill-mode|misched"
)
# The new pass manager's passes may be nested, and take parameters: `machine-function(machine-sink<enable-sink-fold>)`.
_PASS = re.compile(r"([\w.-]+(?:<[^<>]*>)?)(?=[,)]|$)")
_LLC_COMMAND = re.compile(r"""(?:^|[\s|])llc(?:-\d+)?\s((?:'[^']*'|"[^"]*"|[^|&;])*+)""")
# What a RUN: line says of its input and output.
_FILES = re.compile(r"%[st]\S*|-|/dev/null|\d?[<>].*|--?[ox](?:=.*|-)?|mir|ir")
_SWITCH = (
    r"(?!\S*(?:file|dot|view|dump|output|path|dir\b|print|plugin|load\b|crash))"
    r"(?:global-isel|fast-isel|optimize-regalloc|simplify-mir|early-live-intervals|tailcallopt|join-liveintervals"
    r"|experimental-debug-variable-locations|tail-predication|emit-call-site-info|debug-entry-values"
    r"|(?:enable|disable|stress|verify|aarch64|x86|arm|riscv|tail|misched|phi-elim|early-ifcvt|machine)-[a-z\d-]+)"
)
_LLC = re.compile(
    rf"-O=?[0-3]|--?(?:{_TAKES_VALUE})=[\w+.,-]+|--?passes=[\w,;=<>()-]+"
    rf"|--?{_SWITCH}(?:=(?:true|false|enabled|disabled|\d{{1,9}}))?"
)
_CLANG = re.compile(
    r"-O[0-3szg]?|-g(?:[0-3]|line-tables-only)?|-w|-[DU]\w+(?:=[\w.+-]*)?|-I[^@\s]+"
    r"|(?:-std|--target|-march|-mcpu|-mtune|-mabi|-mfpu|-mfloat-abi|-mcmodel|-ffp-contract)=[\w+.-]+"
    r"|-m(?:no-)?(?:32|64|thumb|red-zone|outline|(?:avx|sse|ssse|bmi|fma|popcnt|lzcnt|apx)[\w.-]*)"
    r"|-f(?:no-)?(?:inline|inline-functions|unroll-loops|vectorize|slp-vectorize|omit-frame-pointer|pic|PIC|pie|PIE"
    r"|fast-math|exceptions|rtti|builtin|freestanding|wrapv|strict-aliasing|jump-tables|global-isel|discard-value-names"
    r"|fixed-[xr]\d\d?|call-saved-x\d\d?|optimize-sibling-calls|asynchronous-unwind-tables|unwind-tables"
    r"|stack-protector(?:-strong|-all)?)"
)
_TRIPLES = {
    "aarch64": "aarch64-linux-gnu",
    "x86-64": "x86_64-linux-gnu",
    "x86": "i686-linux-gnu",
    "arm": "armv7-linux-gnueabihf",
    "riscv": "riscv64-linux-gnu",
}


class Sifted(NamedTuple):
    allowed: tuple[str, ...]
    refused: tuple[str, ...]


def sift(flags: Iterable[str], for_clang: bool = False) -> Sifted:
    """Split flags that came from a file into those that are safe to pass on, and the rest."""
    allowed: list[str] = []
    refused: list[str] = []
    words = iter(_joined(flags))
    for word in words:
        if for_clang and word == "-mllvm":
            inner = next(words, "")
            (allowed if _LLC.fullmatch(inner) else refused).extend((word, inner))
        else:
            (allowed if (_CLANG if for_clang else _LLC).fullmatch(word) else refused).append(word)
    return Sifted(tuple(allowed), tuple(refused))


def typed_flags(text: str, what: str = "the flags") -> tuple[str, ...]:
    """Quoted as in a shell."""
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise MirvizError(f"{what} cannot be split into words: {str(error).lower()}") from None


def _joined(flags: Iterable[str]) -> Iterator[str]:
    """With each value attached to its flag."""
    words = iter(flags)
    for word in words:
        if word in ("-D", "-U", "-I"):
            yield word + next(words, "")
        elif word == "-target":
            yield f"--target={next(words, '')}"
        else:
            yield f"{word}={next(words, '')}" if re.fullmatch(f"--?(?:{_TAKES_VALUE})", word) else word


def chooses_passes(flag: str) -> bool:
    return re.match(f"--?(?:{_PIPELINE})(?:=|$)", flag) is not None


def describes_target(flag: str) -> bool:
    return re.match(f"--?(?:{_TARGET})=", flag) is not None


def names_target(flag: str) -> bool:
    """Whether a flag of llc or clang gives a triple."""
    return _option(flag) in ("mtriple", "target")


def sets_attributes(flag: str) -> bool:
    """Whether a flag stands for a function attribute, which the built-in passes read too."""
    return _option(flag) in ("mattr", "frame-pointer", "reserve-regs-for-regalloc")


def mllvm_flags(words: Sequence[str]) -> tuple[str, ...]:
    """Return the flags that clang's flags pass on to its back end."""
    joined = (word.partition("=")[2] for word in words if word.startswith("-mllvm="))
    return (*(value for word, value in pairwise(words) if word == "-mllvm"), *joined)


def value_of(name: str, flags: Iterable[str]) -> str:
    """The last value given to an option such as `mtriple`; empty if there is none."""
    values = [word.partition("=")[2] for word in _joined(flags) if _option(word) == name]
    return values[-1] if values else ""


def named_passes(flags: Iterable[str]) -> list[str]:
    """The passes that `-run-pass` or `-passes` lists."""
    lists = (word.partition("=")[2] for word in _joined(flags) if _option(word) in ("run-pass", "passes"))
    return [name for text in lists for name in _PASS.findall(text)]


def pass_list(passes: Sequence[str], new_manager: bool = False) -> str:
    """Return the flag that runs these passes. Only the new pass manager's take parameters."""
    if not passes:
        return "-run-pass=none"
    return f"-{'passes' if new_manager or any('<' in name for name in passes) else 'run-pass'}={','.join(passes)}"


def overridden(defaults: Sequence[str], own: Sequence[str]) -> tuple[str, ...]:
    """Both, without the defaults that `own` sets too. Older releases of llc refuse a repeated option."""
    own = tuple(_joined(own))
    taken = {_option(flag) for flag in own}
    return (*(flag for flag in defaults if _option(flag) not in taken), *own)


def _option(flag: str) -> str:
    name = flag.lstrip("-").partition("=")[0]
    return name[0] if re.fullmatch(r"O\w*|g\d?|gline-\S+|gdwarf\S*|ggdb\d?", name) else name


def llc_commands(lines: Iterable[str], on_the_test: bool = True) -> list[tuple[str, ...]]:
    """Return the flags of each llc that the RUN: lines start on the test itself, or else on other input."""
    commands = []
    for line in "\n".join(map(str.rstrip, lines)).replace("\\\n", " ").split("\n"):
        for words in _LLC_COMMAND.findall(line.replace("2>&1", "")):
            if ("%s" in words) == on_the_test:
                with suppress(ValueError):  # an unclosed quote
                    commands.append(tuple(word for word in _joined(shlex.split(words)) if not _FILES.fullmatch(word)))
    return list(dict.fromkeys(commands))


def llc_runs(lines: Iterable[str]) -> list[tuple[str, ...]]:
    """The allowed flags of each RUN: line that starts llc on the test itself."""
    return list(dict.fromkeys(sift(command).allowed for command in llc_commands(lines)))


def triple_for(target: str, own: str = "") -> str:
    """A triple for a value of `--target`. The input's own is kept if it is that target's."""
    if own and target in _TRIPLES and targets.from_triple(own).name == target:
        return own
    return _TRIPLES.get(target, target)
