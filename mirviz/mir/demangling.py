"""The names of C++ and Rust functions as a programmer writes them."""

import atexit
import re
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import pycxxfilt

_LONGEST_MANGLED = 2000
_MANGLED = re.compile(r"\x01?(?:_?(_[ZR][\w.$]+)|(\?[\w?@$]+))", re.ASCII)
_BACK_REFERENCE = re.compile(r"[ST][\dA-Z]*_")
_SURELY_SHORT = 100_000
#: Each failure can take seconds. After so many, the names that need the process are left as they are.
_MOST_FAILURES = 3
_RUST_HASH = re.compile(r"::h[\da-f]{16}\b")
_ANONYMOUS = "(anonymous namespace)::"
_TOKEN = re.compile(r"operator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?|[\w ]+)|\[abi:\w+\]|->|.", re.DOTALL)


class _DemanglerProcess:
    """Demangles the names that might expand without bound. It is started for the first, and again if one ends it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock, self._failures = threading.Lock(), 0
        atexit.register(self._end)

    def demangle(self, name: str) -> str:
        with self._lock:
            if self._failures >= _MOST_FAILURES:
                return ""
            with suppress(OSError):
                self._process = self._process or subprocess.Popen(
                    (sys.executable, "-P", "-X", "utf8", str(Path(__file__).with_name("demangler.py"))),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    encoding="utf-8",
                )
                assert self._process.stdin and self._process.stdout
                print(name, file=self._process.stdin, flush=True)
                if (answer := self._process.stdout.readline()).endswith("\n"):
                    return answer[:-1]
            self._failures += 1
            self._end()
            return ""

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


_demangler = _DemanglerProcess()


@lru_cache(maxsize=1 << 12)
def demangled(name: str) -> str:
    """Return the name with its scope and parameters; empty if it is not mangled."""
    if len(name) <= _LONGEST_MANGLED and (found := _MANGLED.fullmatch(name)):
        bare = found[1] or found[2]
        with suppress(ValueError):
            title = pycxxfilt.demangle(bare) if _stays_short(bare) else _demangler.demangle(bare)
            return _RUST_HASH.sub("", title or "")
    return ""


def _stays_short(name: str) -> bool:
    """In the Itanium ABI, a back-reference at most doubles a name. A pack expansion can do far more."""
    is_plain = name.startswith("_Z") and "Dp" not in name and "sp" not in name
    return is_plain and len(name) << len(_BACK_REFERENCE.findall(name)) <= _SURELY_SHORT


def qualified_name(title: str) -> str:
    """Return a demangled name without its result, template arguments and parameters: `std::vector::push_back`."""
    depth, kept = 0, []
    for token in _TOKEN.findall(title.replace(_ANONYMOUS, "")):
        depth += token in ("<", "(")
        if not depth and not token.startswith("[abi:"):
            kept.append("\n" if token == " " else token)
        depth -= token in (">", ")")
    bare = re.sub(r"\n(?:const|volatile|&&?)(?=\n|::|$)", "", "".join(kept)).strip("\n")
    # What starts with `<` is Rust's `<T as Trait>::f`, and special names such as `vtable for A` have no parameters.
    return title if "(" not in title else bare.rpartition("\n")[2].lstrip("*&")


@lru_cache(maxsize=1 << 12)
def short_name(name: str) -> str:
    """Return the qualified name of a mangled symbol, or any other symbol as it is."""
    return qualified_name(demangled(name)) or name
