"""Describe how a compile fails, leaving out the names, numbers and places that change as its input shrinks."""

import re
from typing import NamedTuple

from mirviz import files
from mirviz.llvm import catalog
from mirviz.llvm.logs.failure import read_failure
from mirviz.llvm.logs.records import function_named_in
from mirviz.llvm.run.compiler import Compiler
from mirviz.timeline.step import INPUT

_PARTICULARS = re.compile(r" \(.*|'[^']*'|\"[^\"]*\"|at line|in function \S+|[%$@][\w.]+|\bbb\.[\d:]+|0x\w+|\d+")
_GIST_LENGTH = 80


class Symptom(NamedTuple):
    #: The pass; empty if llc does not say.
    name: str
    message: str
    function: str | None = None
    by_verifier: bool = False
    #: The code compiles, and does the wrong thing. The message then has values, which change as the input shrinks.
    is_miscompile: bool = False

    def is_like(self, other: "Symptom | None") -> bool:
        if other is not None and (self.is_miscompile or other.is_miscompile):
            return (self.name, self.function, self.is_miscompile) == (other.name, other.function, other.is_miscompile)
        return other is not None and (self.name, normalised_message(self.message)) == (
            other.name,
            normalised_message(other.message),
        )

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.name else self.message


def normalised_message(message: str) -> str:
    return " ".join(_PARTICULARS.sub("", message.rpartition("error: ")[2]).split())[:_GIST_LENGTH]


def symptom_of(compiler: Compiler) -> Symptom | None:
    """From one run that prints no dumps. None if it succeeds; raises `MirvizError` if it cannot read its input."""
    with compiler.run() as run:
        run.wait()
    if not run.failed:
        return None
    text = files.decode(run.log[:])
    failure = read_failure(text)
    if failure and failure.complaints:
        banners = re.findall(r"(?m)^# After (.*)", text)
        name = catalog.short_name(banners[-1].strip()) if banners else INPUT
        return Symptom(name, failure.complaints[0].message, failure.function, by_verifier=True)
    if failure:
        name = catalog.short_name(failure.running) if failure.running else ""
        return Symptom(name, run.stopped or failure.message or run.ending, failure.function)
    error = run.error(compiler.file)
    if error.line or "Unknown command line argument" in error.message:
        raise error
    said = re.search(r"error: (?:<unknown>:0:0: )?(.*)", text)
    return Symptom("", run.stopped or (said[1] if said else run.ending), function_named_in(text))
