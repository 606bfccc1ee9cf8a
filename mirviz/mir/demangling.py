"""The names of C++ and Rust functions as a programmer writes them."""

import re
from contextlib import suppress
from functools import lru_cache

import pycxxfilt

#: A longer name can expand to megabytes, which nobody reads.
_LONGEST_MANGLED = 2000
_MANGLED = re.compile(r"\x01?(?:_?(_[ZR][\w.$]+)|(\?[\w?@$]+))", re.ASCII)
_RUST_HASH = re.compile(r"::h[\da-f]{16}\b")
_ANONYMOUS = "(anonymous namespace)::"
_TOKEN = re.compile(r"operator ?(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?|[\w ]+)|\[abi:\w+\]|->|.", re.DOTALL)


def demangled(name: str) -> str:
    """Return the name with its scope and parameters; empty if it is not mangled."""
    if len(name) <= _LONGEST_MANGLED and (found := _MANGLED.fullmatch(name)):
        with suppress(ValueError):
            return _RUST_HASH.sub("", pycxxfilt.demangle(found[1] or found[2]) or "")
    return ""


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
