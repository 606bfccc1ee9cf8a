"""The LLVM that llvmlite brings, run in a process of its own.

Its options are global and a failed assertion aborts, so it is never loaded into mirviz's process. Some systems have no
llvmlite: ask `is_installed` first. This file is also the program that the other process runs.
"""

import re
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

NAME = "the embedded LLVM"

#: llc's own options, which LLVM's libraries do not know. All others are passed on to those.
_MACHINE_OPTION = re.compile(
    r"--?(?:(O)=?|(mtriple|mcpu|mattr|relocation-model|code-model|target-abi|filetype|frame-pointer)=)(.*)"
)
# A definition up to where its attributes begin. The parameters' types and attributes nest parentheses twice at most.
_SIGNATURE = re.compile(
    r'^define [^@\n]*@(?:"[^"]*"|[-\w.$]+)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*+\)'
    r"(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?",
    re.MULTILINE,
)
_RELOCATION_MODELS = {"dynamic-no-pic": "dynamicnopic", "static": "static", "pic": "pic"}


def is_installed() -> bool:
    return find_spec("llvmlite") is not None


def command(flags: Iterable[str]) -> list[str]:
    """Return a command that does what llc would with these flags, from standard input to standard output."""
    # -P keeps this folder off the module path. Running the file by its path saves importing mirviz.
    return [sys.executable, "-P", __file__, *flags]


def object_command(triple: str, cpu: str = "", features: str = "", level: int = 0) -> list[str]:
    """Return a command that reads IR from standard input and writes an object file to standard output."""
    target = (f"-mtriple={triple}", f"-mcpu={cpu}", f"-mattr={features}")
    return command((*target, f"-O{level}", "-relocation-model=pic", "-code-model=small", "-filetype=obj"))


def _compile(flags: list[str]) -> None:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    options: dict[str, str] = {}
    for flag in flags:
        if found := _MACHINE_OPTION.fullmatch(flag):
            name = found[1] or found[2]
            options[name] = f"{options[name]},{found[3]}" if name == "mattr" and name in options else found[3]
        else:
            binding.set_option("llc", flag)
    text = _with_attributes(sys.stdin.buffer.read().decode(errors="replace"), options)
    stated = re.search(r'^target triple = "(.*)"', text, re.MULTILINE)
    triple = options.get("mtriple") or (stated[1] if stated else binding.get_default_triple())
    try:
        machine = _machine(binding, triple, options)
        # The layout decides the alignment of loads and stores that state none, so the parser must know it.
        if "target datalayout" not in text:
            text = f'target datalayout = "{machine.target_data}"\n{text}'
        module = binding.parse_assembly(text)
        module.triple = triple
        module.verify()
    except RuntimeError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines()[:3])}")
    is_object = options.get("filetype") == "obj"
    sys.stdout.buffer.write(machine.emit_object(module) if is_object else machine.emit_assembly(module).encode())


def _with_attributes(ir: str, options: dict[str, str]) -> str:
    """Write into the functions what llc would. A function's own attribute group overrides what stands before it."""
    if features := options.get("mattr"):
        ir = re.sub(r'"target-features"="[^"]+', lambda found: f"{found[0]},{features}", ir)
    if kind := options.get("frame-pointer"):
        ir = _SIGNATURE.sub(lambda found: f'{found[0]} "frame-pointer"="{kind}"', ir)
    return ir


def _machine(binding: Any, triple: str, options: dict[str, str]) -> Any:
    return binding.Target.from_triple(triple).create_target_machine(
        cpu=options.get("mcpu", ""),
        features=options.get("mattr", ""),
        opt=int(options.get("O", "2")),
        reloc=_RELOCATION_MODELS.get(options.get("relocation-model", ""), "default"),
        codemodel=options.get("code-model", "default"),
        abiname=options.get("target-abi", ""),
    )


if __name__ == "__main__":
    _compile(sys.argv[1:])
