"""Load code for running, from IR or from the MIR of a step."""

from mirviz.execute.compilers import Llc, compile_harness, export_symbols, read_module
from mirviz.execute.differential import DifferentialTest
from mirviz.execute.elf import read_object
from mirviz.execute.finish import finish
from mirviz.execute.mir_text import MirText
from mirviz.execute.program import Program
from mirviz.execute.references import MirReference
from mirviz.execute.trace.machine_code import surroundings_of


def load_ir(ir: str, llc: Llc) -> Program:
    """Load what llc's whole pipeline makes of IR."""
    module = read_module(ir)
    return Program(module, [*compile_harness(module, llc.unoptimized), llc.compile(module.text)])


def load_mir(mir: str, llc: Llc, name: str) -> tuple[Program, tuple[str, ...]]:
    """Load one function as it is in the MIR. Also return the passes that finished it."""
    step = MirText(export_symbols(mir))
    finished = finish(step.text, llc, [name])
    return Program(step.module, [*surroundings_of(step, llc, name), read_object(finished.data)]), finished.passes


def mir_beside_mir(before, after, llc):
    """Compare MIR with the MIR that it was made from."""
    reference = MirReference(MirText(export_symbols(before)), llc)
    return DifferentialTest(reference, [*reference.objects, read_object(finish(export_symbols(after), llc).data)], llc)
