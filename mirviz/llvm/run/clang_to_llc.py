"""Give clang's optimised IR to an llc, with the flags that make llc do what clang's back end would."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.cache import CompileCache, Printed
from mirviz.llvm.run.compiler import DISASSEMBLE, Compiler, pointer_flags
from mirviz.llvm.run.flags import mllvm_flags, overridden, rejected_flags
from mirviz.llvm.run.older_ir import for_release
from mirviz.llvm.run.tools import Tool
from mirviz.wording import listed

#: Options of `clang -cc1` that leave no trace in the IR, with llc's name for each.
_WITH_VALUE = {
    "-mrelocation-model": "-relocation-model",
    "-target-abi": "-target-abi",
    "-mfloat-abi": "-float-abi",
    "-target-cpu": "-mcpu",
    "-meabi": "-meabi",
}
_SWITCHES = {
    "-ffunction-sections": "-function-sections",
    "-fdata-sections": "-data-sections",
    "-femulated-tls": "-emulated-tls",
    "-ffp-contract=fast": "-fp-contract=fast",
    "-fsplit-machine-functions": "-split-machine-functions",
    "-fbasic-block-sections=all": "-basic-block-sections=all",
    "-exception-model=sjlj": "-exception-model=sjlj",
    "-exception-model=wasm": "-exception-model=wasm",
}
_LEVELS = {"-Os": "-O2", "-Oz": "-O2", "-Og": "-O1", "-O": "-O1", "-Ofast": "-O3", "-O4": "-O3"}
_EMIT_IR = "-emit-llvm"
_INTRINSIC = re.compile(r"(?m)^( *declare [^@\n]*@(llvm\.[\w.]+)\(.*\))(.*)$")


def through_llc(clang: Compiler, llc: Tool) -> Compiler:
    """Run clang up to its back end, and return the llc command for the rest. Raises if llc cannot read the IR."""
    ir = _optimised_ir(clang)
    is_older = 0 < llc.release < clang.tool.release
    if is_older:
        ir = for_release(ir, llc.release)
    compiler = Compiler(llc, "ir", (*pointer_flags(llc, ir), *back_end_flags(clang)), clang.file, ir.encode())
    if is_older:
        _expect_readable(compiler, ir, clang.tool)
    return compiler


def back_end_flags(clang: Compiler) -> tuple[str, ...]:
    """Return llc's flags for what clang's driver asks of its own back end."""
    with clang.with_flags("-###").run() as run:
        run.wait()
    command = next((line for line in files.decode(run.log[:]).splitlines() if '"-cc1"' in line), "")
    words = shlex.split(command)
    return overridden(tuple(_translated(words)), mllvm_flags(words))


def _translated(words: list[str]) -> Iterator[str]:
    level = next((word for word in reversed(words) if re.fullmatch(r"-O(?:[0-4szg]|fast)?", word)), "-O0")
    yield _LEVELS.get(level, level)
    yield from {word: f"{_WITH_VALUE[word]}={value}" for word, value in pairwise(words) if word in _WITH_VALUE}.values()
    yield from dict.fromkeys(_SWITCHES[word] for word in words if word in _SWITCHES)
    if features := [value for word, value in pairwise(words) if word == "-target-feature" and value[0] == "+"]:
        yield f"-mattr={','.join(features)}"


def _optimised_ir(clang: Compiler) -> str:
    """A flag after -mllvm may be one that only the user's llc has, so clang does without those it does not know."""
    cache = CompileCache(clang)
    if kept := cache.get([_EMIT_IR]):
        return kept.output
    with clang.with_flags(_EMIT_IR).run() as run:
        run.wait()
    if not run.failed:
        cache.put([_EMIT_IR], Printed.by(run))
        return run.output
    unknown = set(rejected_flags(files.decode(run.log[:])))
    dropped = {i + j for i, flag in enumerate(clang.flags) if flag in unknown for j in (-1, 0)}
    if not dropped:
        raise run.error(clang.file)
    return _optimised_ir(replace(clang, flags=tuple(f for i, f in enumerate(clang.flags) if i not in dropped)))


def _expect_readable(llc: Compiler, ir: str, clang: Tool) -> None:
    """llc takes an intrinsic that it does not know for an ordinary function. It gives attributes only to the others."""
    bare = replace(llc, flags=pointer_flags(llc.tool, ir), data=_INTRINSIC.sub(r"\1", ir).encode())
    with bare.run([DISASSEMBLE]) as run:
        run.wait()
    used = set(re.findall(r"\b(?:call|invoke) [^@\n]*@(llvm\.[\w.]+)\(", ir))
    unknown = [found[2] for found in _INTRINSIC.finditer(run.output) if "#" not in found[3] and found[2] in used]
    if run.failed:
        error = run.error(llc.file)
        reason = error.message + (f", in `{error.source_line.strip()[:200]}`" if error.source_line else "")
    elif unknown:
        reason = f"it has no intrinsic {listed(unknown)}"
    else:
        return
    raise MirvizError(
        f"llc {llc.tool.release} cannot read the IR of clang {clang.release} ({reason}); "
        f"give a clang of release {llc.tool.release} or earlier with --clang",
        llc.file,
    )
