"""Load a module for running, from its IR or from the MIR of a step."""

from mirviz.execute.compilers import Llc, compile_harness, export_symbols, read_module
from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.finish import finish
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.program import Program


def load_ir(ir: str, llc: Llc) -> Program:
    """Load what llc's whole pipeline makes of IR."""
    module = read_module(ir)
    return Program(module, [*compile_harness(module, llc.unoptimized), llc.compile(module.text)])


def load_mir(mir: str, llc: Llc, name: str) -> tuple[Program, tuple[str, ...]]:
    """Load one function as it is in the MIR. Also return the passes that finished it."""
    step = MirText(export_symbols(mir))
    finished = finish(step.text, llc, [name])
    return Program(step.module, [*surroundings_of(step, llc, name), read_object(finished.data)]), finished.passes


def surroundings_of(step: MirText, llc: Llc, name: str) -> list[ObjectFile]:
    """Return the harness and a function's callees. They are finished from their MIR, or else compiled from the IR."""
    module = step.module
    objects = compile_harness(module, llc.unoptimized)
    called = step.reachable(name) - {name}
    from_mir = called & step.functions.keys()
    if from_mir:
        try:
            objects.append(read_object(finish(step.text, llc, from_mir).data))
        except NotRunnableError:
            from_mir = set()
    if from_ir := {each for each in called - from_mir if module.functions[each].is_compiled}:
        objects.append(llc.unoptimized.compile(module.only(from_ir)))
    return objects
