"""Detect the language of an input: by its name where that is clear, else by its contents."""

import re
from enum import StrEnum
from pathlib import Path, PurePath

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.logs import DUMP_START
from mirviz.llvm.logs.cleanup import as_utf8
from mirviz.mir.three_address.reader import is_three_address
from mirviz.processes import join_command
from mirviz.sources.dot_graph import is_dot


class Language(StrEnum):
    """The language of an input. Each but LOG is spelled as the `-x` option of llc or clang takes it."""

    MIR = "mir"
    LOG = "log"
    IR = "ir"
    C = "c"
    CXX = "c++"
    OPENCL = "cl"

    @property
    def needs_clang(self) -> bool:
        return self in (Language.C, Language.CXX, Language.OPENCL)


WORKSPACE_SUFFIX = ".mirviz"
_SUFFIXES = {
    ".ll": Language.IR,
    ".bc": Language.IR,
    ".cl": Language.OPENCL,
    **dict.fromkeys((".c", ".h", ".i"), Language.C),
    **dict.fromkeys((".C", ".cc", ".cpp", ".cxx", ".c++", ".hpp", ".hh", ".ii"), Language.CXX),
}
#: These say nothing of the contents.
_PLAIN_SUFFIXES = (".txt", ".log", ".md", ".out", ".diff", ".patch")
_OTHER_C_DIALECTS = (".cu", ".hip", ".m", ".mm", ".s", ".metal", ".hlsl", ".glsl")
BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_PACKED = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh91", b"PK\3\4", b"7z\xbc\xaf")
_LOOKED_AT = 1 << 20
# The first that matches decides. A .mir file may hold IR, and IR may hold C in its comments.
_SIGNS = (
    (Language.MIR, r"^(?:--- \||body:[ \t]*\|)"),
    (Language.LOG, r"\*\*\* IR Dump |Stack dump:|LLVM ERROR: "),
    (Language.MIR, r"^[ \t>+\xa0]*+bb\.\d.*:|\bbody:[ \t\xa0]*+\|"),
    (Language.IR, r"^[ \t]*+(?:define [^@\n]*@|target (?:triple|datalayout) =|; ModuleID)"),
    (Language.CXX, r"^(?:#include <\w+>|template ?<|namespace \w|using namespace|class \w+ ?[:{])|\bstd::\w"),
    (Language.C, r'^#include ?[<"]|^\w[\w \t*]{0,200}\([^;(){}]{0,500}\)\s{0,50}\{'),
)


def is_workspace(name: str, data: bytes) -> bool:
    """Return whether a file is a workspace, by its suffix or by the first member's name at offset 30."""
    return PurePath(name).suffix.lower() == WORKSPACE_SUFFIX or (data[:4], data[30:36]) == (b"PK\3\4", b"mirviz")


def expect_text(name: str, data: bytes) -> None:
    """Raise unless the data is text or bitcode."""
    if data.startswith(_PACKED):
        raise MirvizError("this file is compressed; unpack it first", name, 1, 1)
    if not data.startswith(BITCODE) and files.decode(data[:4096]).count("\0") > min(len(data), 4096) // 8:
        raise MirvizError("this is not text, or is UTF-16 with no byte order mark; save it as UTF-8", name, 1, 1)


def expect_known_language(name: str, data: bytes, language: Language) -> None:
    """Raise for a program in a language that mirviz cannot compile. `language` is what `language_of` made of it."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (*_SUFFIXES, ".mir") or language in (Language.LOG, Language.IR):
        return
    head = files.decode(data[:_LOOKED_AT])
    if language is Language.MIR and (is_three_address(head, name) or is_dot(head, name)):
        return
    if suffix == ".rs" or (language.needs_clang and re.search(r"(?m)^(?:pub )?fn \w+[<(]", head)):
        raise MirvizError(_rust_advice(PurePath(name)), name)
    if suffix in _PLAIN_SUFFIXES or not suffix[1:].isalpha():
        return
    is_c = language.needs_clang and suffix not in _OTHER_C_DIALECTS and re.search(r"(?m)^# *(?:include|define)\b", head)
    if not is_c and (language.needs_clang or not re.search(r"(?m)[%$][\w.]+\S* = |\bbb\.\d|^--- \||^name:", head)):
        raise MirvizError(
            f"mirviz cannot compile a {suffix} file. It reads MIR, LLVM IR, compiler logs, C, C++ and OpenCL; "
            "have this language's compiler write LLVM IR, and open that",
            name,
        )


def _rust_advice(path: PurePath) -> str:
    if any(Path(folder, "Cargo.toml").is_file() for folder in Path(path).absolute().parents):
        command, result = "cargo rustc --release -- --emit=llvm-ir -C codegen-units=1", "target/release/deps/*.ll"
    else:
        path = path if path.suffix.lower() == ".rs" else PurePath("code.rs")
        command, result = f"rustc -O --crate-type=lib --emit=llvm-ir {join_command([str(path)])}", f"{path.stem}.ll"
    return f"mirviz reads Rust as LLVM IR. Run `{command}`, and open {result}"


def language_of(name: str, data: bytes) -> Language:
    """Return an input's language. If nothing fits it is MIR, whose reader then says what is wrong."""
    suffix = PurePath(name).suffix
    if data.startswith(BITCODE):
        return Language.IR
    named = _SUFFIXES.get(suffix) or _SUFFIXES.get(suffix.lower())
    # -ir-dump-directory names its machine dumps .ll too. No line of IR begins with a #.
    if named and not (named is Language.IR and re.search(b"(?m)^" + DUMP_START, data[:_LOOKED_AT])):
        return named
    head = files.decode(data[:_LOOKED_AT])
    # LLVM's tests quote dumps in their comments.
    if not re.search(_SIGNS[0][1], head, re.MULTILINE) and DUMP_START in as_utf8(data):
        return Language.LOG
    # The reproducer of a fault in instruction selection is IR, whatever it was named.
    if suffix.lower() == ".mir" and not head.startswith("; RUN: llc"):
        return Language.MIR
    if is_three_address(head, name) or is_dot(head, name):
        return Language.MIR
    found = (language for language, sign in _SIGNS if re.search(sign, head, re.MULTILINE))
    return next(found, Language.LOG if suffix.lower() == ".log" else Language.MIR)
