"""The LLVM that llvmlite brings. `embedded_llc` runs it, with llc's command line.

Its options are global and a failed assertion aborts, so it is never loaded into mirviz's process. Some systems have no
llvmlite: ask `is_installed` first.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

# -P keeps this folder off the module path. Running the file by its path saves importing mirviz.
EMBEDDED_COMMAND = (sys.executable, "-P", str(Path(__file__).with_name("embedded_llc.py")))


def is_installed() -> bool:
    return find_spec("llvmlite") is not None


def object_command(triple: str, cpu: str = "", features: str = "", level: int = 0) -> list[str]:
    """Return a command that reads IR from standard input and writes an object file to standard output."""
    target = (f"-mtriple={triple}", f"-mcpu={cpu}", f"-mattr={features}")
    return [*EMBEDDED_COMMAND, *target, f"-O{level}", "-relocation-model=pic", "-code-model=small", "-filetype=obj"]
