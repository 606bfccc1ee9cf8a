"""Which flags may be taken from a file, and what they ask of llc.

Opening a file must not load a plug-in, write a file or read a file of further options. So llc's flags are taken
only if they are in the generated list resources/llc_flags.tsv, and only with values that cannot be paths.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from mirviz import targets
from mirviz.errors import MirvizError
from mirviz.files import RESOURCES
from mirviz.llvm.run import clang_flags
from mirviz.processes import split_command

VERIFY = "-verify-machineinstrs"

_PIPELINE = "run-pass|passes|(?:start|stop)-(?:before|after)"
_TARGET = (
    "mtriple|march|mcpu|mtune|mattr|target-abi|float-abi|relocation-model|code-model|frame-pointer|exception-model"
    "|fp-contract"
)
# The new pass manager's passes may be nested, and take parameters: `machine-function(machine-sink<enable-sink-fold>)`.
_PASS = re.compile(r"([\w.-]+(?:<[^<>]*>)?)(?=[,)]|$)")
# Any other flag of the back end may count through the module, as -opt-bisect-limit does, or pass facts between
# functions, as -enable-ipra does. Equal assembly would not show that the steps before it differ.
_PER_FUNCTION = re.compile(
    r"--?(?:O=?\d|(?:fast|global)-isel.*|(?:stress-|optimize-)?regalloc.*|(?:verify|disable|print)-.*|opaque-pointers"
    r"|(?:function|data)-sections|enable-(?:post-)?misched.*|x86-asm-syntax.*|meabi.*|treat-scalable-.*)"
)
# What the kinds of value in resources/llc_flags.tsv stand for. None can hold a slash.
_VALUES = {
    "<bool>": r"(?i:true|false)|[01]",
    "<number>": r"-?(?:0x[\da-fA-F]{1,16}|\d{1,20}(?:\.\d{1,9})?)",
    "<names>": r"[\w+.,!*-]*",
    "<pattern>": r"[\w.*|-]+",
    "<pipeline>": r"[\w,;=<>()-]+",
}
# A list of passes may name the user's own, so it cannot be checked against LLVM's. These of LLVM's have side effects.
_PASS_WITH_EFFECT = re.compile(r"\b(?:dot|view\w*|gcov|pgo|memprof|polly|filename|sample-profile|import|ctx-instr)\b")
_REPORTING = re.compile(
    r"(?:.*-)?(?:print|dump|verbose)(?:-.*)?|debug|debug-only|debug-pass.*|stats.*|time-passes.*|pass-remarks.*"
    r"|filter-passes|filetype"
)


class FilteredFlags(NamedTuple):
    allowed: tuple[str, ...]
    refused: tuple[str, ...]


def filter_flags(flags: Iterable[str], for_clang: bool = False) -> FilteredFlags:
    """Split flags that came from a file into those that are safe to pass on, and the rest."""
    allowed: list[str] = []
    refused: list[str] = []
    words = iter(with_values_attached(flags))
    for word in words:
        if for_clang and word == "-mllvm":
            inner = next(words, "")
            (allowed if _is_allowed(inner) else refused).extend((word, inner))
        else:
            (allowed if (clang_flags.is_allowed(word) if for_clang else _is_allowed(word)) else refused).append(word)
    return FilteredFlags(tuple(allowed), tuple(refused))


def refused_flags_of(command: clang_flags.CompileCommand) -> list[tuple[str, ...]]:
    """Return the flags of a compile command, each with its value, that a file may not give."""
    return [flag for flag in command.flags if filter_flags(flag, for_clang=True).refused]


@cache
def _allowed_values() -> dict[str, list[str]]:
    rows = (line.partition("\t") for line in (RESOURCES / "llc_flags.tsv").read_text("utf-8").splitlines()[1:])
    return {name: values.split() for name, _, values in rows}


def _is_allowed(flag: str) -> bool:
    if not (parts := re.fullmatch(r"--?(O(?=\d)|\w[\w.+-]*)(?:(?:=|(?<=O))(.*))?", flag)):
        return False
    kinds, value = _allowed_values().get(parts[1], []), parts[2]
    if value is None:
        return "<none>" in kinds
    if chooses_passes(flag) and _PASS_WITH_EFFECT.search(value):
        return False
    return any(re.fullmatch(_VALUES.get(kind) or re.escape(kind), value) for kind in kinds if kind != "<none>")


def _takes_value(word: str) -> bool:
    """Whether llc reads the next word as this option's value."""
    kinds = _allowed_values().get(word.lstrip("-")) if word.startswith("-") and word != "-O" else None
    return kinds is not None and "<none>" not in kinds


def only_reports(flag: str) -> bool:
    """Whether a flag of llc changes what is printed and not the code. mirviz chooses that itself to capture steps."""
    return _REPORTING.fullmatch(_option(flag)) is not None


def is_per_function(flag: str) -> bool:
    """Whether a flag of llc is known to act on each function by itself, and to name no file."""
    return describes_target(flag) or _PER_FUNCTION.fullmatch(flag) is not None


def code_flags(flags: Iterable[str]) -> tuple[str, ...]:
    """Return the allowed flags of llc that bear on the code."""
    return tuple(flag for flag in filter_flags(flags).allowed if not only_reports(flag))


def typed_flags(text: str, what: str = "the flags") -> tuple[str, ...]:
    """Quoted as in a shell."""
    try:
        return tuple(split_command(text))
    except ValueError as error:
        raise MirvizError(f"{what} cannot be split into words: {str(error).lower()}") from None


def with_values_attached(flags: Iterable[str]) -> Iterator[str]:
    """Join each flag that takes the next word as its value with that word."""
    words = iter(flags)
    for word in words:
        if word in ("-D", "-U", "-I"):
            yield word + next(words, "")
        elif word == "-target":
            yield f"--target={next(words, '')}"
        else:
            yield f"{word}={next(words, '')}" if _takes_value(word) else word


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
    values = [word.partition("=")[2] for word in with_values_attached(flags) if _option(word) == name]
    return values[-1] if values else ""


def named_passes(flags: Iterable[str]) -> list[str]:
    """The passes that `-run-pass` or `-passes` lists."""
    lists = (word.partition("=")[2] for word in with_values_attached(flags) if _option(word) in ("run-pass", "passes"))
    return [name for text in lists for name in _PASS.findall(text)]


def pass_list(passes: Sequence[str], new_manager: bool = False) -> str:
    """Return the flag that runs these passes. Only the new pass manager's take parameters."""
    if not passes:
        return "-run-pass=none"
    return f"-{'passes' if new_manager or any('<' in name for name in passes) else 'run-pass'}={','.join(passes)}"


def overridden(defaults: Sequence[str], own: Sequence[str]) -> tuple[str, ...]:
    """Both, without the defaults that `own` sets too. Older releases of llc refuse a repeated option."""
    own = tuple(with_values_attached(own))
    taken = {_option(flag) for flag in own}
    return (*(flag for flag in defaults if _option(flag) not in taken), *own)


def _option(flag: str) -> str:
    name = flag.lstrip("-").partition("=")[0]
    return name[0] if re.fullmatch(r"O\w*|g\d?|gline-\S+|gdwarf\S*|ggdb\d?", name) else name


def triple_for(target: str, own: str = "") -> str:
    """A triple for a value of `--target`. The input's own is kept if it is that target's."""
    found = targets.from_triple(target)
    if found.name != target:
        return found.architecture(target)
    return own if own and targets.from_triple(own) is found else found.usual_triple


def rejected_flags(log: str) -> list[str]:
    """Return the flags of which an LLVM tool says, in its standard error, that it does not know them."""
    return re.findall(r"Unknown command line argument '(-[^']+)'", log)
