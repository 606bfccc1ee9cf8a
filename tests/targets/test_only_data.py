"""No code names a target or one of its registers. Comments and docstrings may, as examples."""

import ast
import re
from pathlib import Path

from mirviz.targets import load, names

PACKAGE = Path(__file__).parents[2] / "mirviz"
EXCUSED_FILES = (
    # Encodings and relocations are code. A hand-kept file chooses one of these modules by name.
    "execute/processors/",
    # It stands in for llc in a process that imports nothing of mirviz, so it reads -march by itself.
    "llvm/run/embedded_llc.py",
    # It joins ELF files of any machine, and the format itself differs for two of them.
    "execute/combine.py",
    # The samples come in pairs, whose titles end in these names.
    "app/features/opening/gallery.py",
)
#: Words of other languages, which are read alike for any target.
OTHER_LANGUAGES = re.compile(
    # LLVM IR's types and calling conventions, and the names of library functions.
    r"x86_(?:fp80|mmx|amx)|ppc_fp128|\b(?:x86|arm|aarch64|riscv)_\w*(?:cc|pcs)\b|aarch64_\\w|amdgpu\|ptx|__aarch64_"
    # Options of clang, llc and objdump.
    r"|x86-asm-syntax|exception-model=wasm|\|arm\|thumb\|"
    # An example in a message.
    r"|such as (?:%0 or )?\$x0"
)


def strings_and_names(tree):
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    compared = {id(inner) for node in ast.walk(tree) if isinstance(node, ast.Compare) for inner in ast.walk(node)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
            # A PHI has arms too.
            yield node.lineno, node.value if id(node) in compared else re.sub(r"\barm\b(?![-|])", "", node.value)
        elif word := getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None):
            yield node.lineno, re.sub(r"(?i)arm(?!64)", "", word)


def test_no_target_is_named_outside_its_folder():
    tables = [load(name).tables for name in names()]
    words = {word for each in tables for word in (each.path.name, each.backend, *each.marches, *each.marches.values())}
    named = re.compile(rf"(?i)(?<![a-z'])(?:{'|'.join(map(re.escape, words))})(?![a-z])")
    registers = {register for name in names() for register in load(name).registers}
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        if not (file := path.relative_to(PACKAGE).as_posix()).startswith(EXCUSED_FILES):
            for line, text in strings_and_names(ast.parse(path.read_bytes())):
                text = OTHER_LANGUAGES.sub("", text)
                hits = [*named.findall(text), *registers.intersection(re.findall(r"\$\w+", text))]
                found += [f"{file}:{line}: {hit}" for hit in hits]
    assert not found, "Say this in the target's target.toml; see mirviz/targets/quirks.py.\n" + "\n".join(found)
