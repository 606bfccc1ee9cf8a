"""The LLVM that llvmlite brings, run in a process of its own.

Its options are global and a failed assertion aborts, so it is never loaded into mirviz's process. Some systems have no
llvmlite: ask `is_installed` first. This file is also the program that the other process runs.
"""

import sys
from importlib.util import find_spec


def is_installed() -> bool:
    return find_spec("llvmlite") is not None


def object_command(triple: str, cpu: str = "", features: str = "", level: int = 0) -> list[str]:
    """Return a command that reads IR from standard input and writes an object file to standard output."""
    # -P keeps this folder off the module path. Running the file by its path saves importing mirviz.
    return [sys.executable, "-P", __file__, triple, cpu, features, str(level)]


def _compile(triple: str, cpu: str, features: str, level: str) -> None:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    machine = binding.Target.from_triple(triple).create_target_machine(
        cpu=cpu, features=features, opt=int(level), reloc="pic", codemodel="small"
    )
    text = sys.stdin.buffer.read().decode(errors="replace")
    # The layout decides the alignment of loads and stores that state none, so the parser must know it.
    if "target datalayout" not in text:
        text = f'target datalayout = "{machine.target_data}"\n{text}'
    try:
        module = binding.parse_assembly(text)
        module.triple = triple
        module.verify()
    except RuntimeError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines()[:3])}")
    sys.stdout.buffer.write(machine.emit_object(module))


if __name__ == "__main__":
    _compile(*sys.argv[1:])
