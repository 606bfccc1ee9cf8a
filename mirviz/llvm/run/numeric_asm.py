"""Spell inline assembly's flag words as numbers, for llc 22 and older, which cannot read the symbolic form."""

import re
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count

from mirviz.errors import MirvizError
from mirviz.llvm.run.compiler import Compiler
from mirviz.mir import parse_instruction
from mirviz.mir.inline_asm import CONSTRAINT_SHIFT, FOLDABLE, numeric_spellings
from mirviz.mir.reader import stated_triple

_FIRST_WITH_SYMBOLIC_ASM = 23
_FIRST_WITH_FOLDABLE = 18
_FIRST_WITH_K_AND_ZB = 16
_MEMORY_CONSTRAINTS = "es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT"
_INLINE_ASM = re.compile(r"^([ \t]*+)((?:[a-z-]++ )*+INLINEASM(?:_BR)? .*?)( \{)?$", re.MULTILINE)
_PRINTED_CLASS = re.compile(r"/\* reguse:(\w+) \*/")
_ONE_USE = 9
_MOST_CLASSES = 4000
_PROBE = """\
name: probe
registers: [{{id: 0, class: {name}}}]
body: |
  bb.0:
    INLINEASM &"", 0, {word}, undef %0
"""


def with_numeric_inline_asm(mir: str, llc: Compiler) -> str:
    """Return the MIR with inline assembly's flag words as numbers, if this llc reads no others."""
    if "INLINEASM" not in mir or not 0 < llc.tool.release < _FIRST_WITH_SYMBOLIC_ASM:
        return mir
    named = [flag for flag in llc.flags if re.match(r"--?m(triple|arch|cpu|attr)=", flag)]
    stated = [f"-mtriple={triple}"] if (triple := stated_triple(mir)) and "triple=" not in "".join(named) else []
    word_of = partial(_flag_word, replace(llc, language="mir", flags=(*stated, *named), data=None))

    def respelled(line: re.Match[str]) -> str:
        instruction = parse_instruction(line[2])
        numeric = instruction.with_operands(numeric_spellings(instruction.operands, word_of))
        return line[1] + numeric.text + (line[3] or "")

    return _INLINE_ASM.sub(respelled, mir)


def _flag_word(llc: Compiler, word: int, descriptor: re.Match[str]) -> int:
    name, release = descriptor["constraint"], llc.tool.release
    word &= ~FOLDABLE if release < _FIRST_WITH_FOLDABLE else -1
    if not name or descriptor["tied"]:
        return word
    if descriptor["kind"] != "mem":
        return word | (_class_id(llc, name.lower()) + 1) << CONSTRAINT_SHIFT
    missing = ("k", "ZB") if release < _FIRST_WITH_K_AND_ZB else ()
    constraints = [each for each in _MEMORY_CONSTRAINTS.split() if each not in missing]
    if name not in constraints:
        raise MirvizError(f"LLVM {release} has no memory constraint '{name}'; use the llc that wrote this", llc.file)
    return word | (constraints.index(name) + 1) << CONSTRAINT_SHIFT


def _class_id(llc: Compiler, name: str) -> int:
    """Each release numbers register classes anew, and llc tells only the name of a number.

    The numbers are tried in order, and the probe declares the class, so llc is never given one that it does not have.
    """
    known = _classes_seen(llc)
    for number in count(len(known)):
        if name in known or number == _MOST_CLASSES:
            break
        probe = _PROBE.format(name=name, word=_ONE_USE | (number + 1) << CONSTRAINT_SHIFT)
        with replace(llc, data=probe.encode()).run(["-run-pass=none"]) as run:
            run.wait()
        if run.failed or not (printed := _PRINTED_CLASS.search(run.output)):
            break
        known.append(printed[1].lower())
    if name not in known:
        raise MirvizError(f"{llc.tool.path} has no register class '{name}'; use the llc that wrote this", llc.file)
    return known.index(name)


@lru_cache(maxsize=8)
def _classes_seen(llc: Compiler) -> list[str]:
    """The names of this llc's first register classes, as far as `_class_id` has asked."""
    return []
