"""Get the assembly of a whole module, which holds the data that a step's assembly lacks."""

from contextlib import suppress

from mirviz.errors import MirvizError
from mirviz.sources.log_file import LogFile
from mirviz.sources.pipeline import Pipeline
from mirviz.sources.source import Source
from mirviz.timeline.compare.assembly import AssemblyFile


def module_assemblies(a: Source, b: Source) -> tuple[AssemblyFile, AssemblyFile] | None:
    """Return the assembly of both inputs, or None unless both have some."""
    if (first := module_assembly(a)) and (second := module_assembly(b)):
        return AssemblyFile(first), AssemblyFile(second)
    return None


def module_assembly(source: Source) -> str | None:
    if isinstance(source, LogFile):
        return source.log.module_assembly
    if isinstance(source, Pipeline):
        with suppress(MirvizError):  # the steps report the failure
            return as_assembly(source.whole.assembly)
    return None


def as_assembly(output: str) -> str | None:
    """Return a compiler's output if it is assembly. A run that stops early writes MIR, and -filetype=obj an object."""
    return None if not output or output.startswith("---") or "\0" in output[:64] else output
