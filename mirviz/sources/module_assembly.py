"""Get the assembly of a whole module, which holds the data that a step's assembly lacks."""

from contextlib import suppress

from mirviz.errors import MirvizError
from mirviz.sources.log_file import LogFile
from mirviz.sources.pipeline import Pipeline
from mirviz.sources.source import Source
from mirviz.timeline.compare.assembly import AssemblyFile


def module_assemblies(a: Source, b: Source) -> tuple[AssemblyFile, AssemblyFile] | None:
    """Return the assembly of both inputs, or None unless both have some."""
    if (first := _assembly(a)) and (second := _assembly(b)):
        return AssemblyFile(first), AssemblyFile(second)
    return None


def _assembly(source: Source) -> str | None:
    if isinstance(source, LogFile):
        return source.log.module_assembly
    if isinstance(source, Pipeline):
        with suppress(MirvizError):  # the steps report the failure
            output = source.compiler.output(*source.limit)
            # A run that stops early writes MIR, and -filetype=obj an object file.
            return None if output.startswith("---") or "\0" in output[:64] else output
    return None
