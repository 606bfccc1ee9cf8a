"""What LLVM knows about each target: opcodes, registers, register classes and call masks."""

from mirviz.targets.classes import RegisterClass
from mirviz.targets.detect import emulated, emulated_titles, from_triple, guess, names, narrowed
from mirviz.targets.hand_kept import all_quirks
from mirviz.targets.idioms import Select, SpillCode
from mirviz.targets.masks import Mask
from mirviz.targets.opcodes import Opcode
from mirviz.targets.register_banks import Bank, RegisterField
from mirviz.targets.registers import Register
from mirviz.targets.target import Target, load

__all__ = [
    "Bank",
    "Mask",
    "Opcode",
    "Register",
    "RegisterClass",
    "RegisterField",
    "Select",
    "SpillCode",
    "Target",
    "all_quirks",
    "emulated",
    "emulated_titles",
    "from_triple",
    "guess",
    "load",
    "names",
    "narrowed",
]
