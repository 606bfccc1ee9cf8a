"""Link the lines of a RUN: line's output, which is assembly or MIR, to the instructions of one function."""

import re
from collections.abc import Iterator, Sequence

from mirviz.llvm.lit.filecheck import functions_by_line
from mirviz.mir import Site
from mirviz.timeline.assembly_links import AssemblyLinks, LinkedInstruction
from mirviz.timeline.step import Step

_MIR_BLOCK = re.compile(r" +bb\.(\d{1,9})\b.*:$")
_MIR_INSTRUCTION = re.compile(r" +(?!successors:|liveins:|[;}])\S")


class OutputLinks:
    """`last` is the last step of the function, compiled as the RUN: line compiles it. It is None if none is open."""

    def __init__(self, output: str, last: Step | None) -> None:
        self.lines = output.split("\n")
        self.functions = functions_by_line(self.lines)
        self.instructions = dict(self._links(last)) if last else {}

    def _links(self, last: Step) -> Iterator[tuple[int, LinkedInstruction]]:
        own = [index for index, name in enumerate(self.functions) if name == last.function.name]
        lines = [self.lines[index] for index in own]
        if any(line.startswith("# Machine code") for line in lines):  # a dump may be of any step
            return
        if any(line.startswith("body:") for line in lines):
            yield from ((own[index], linked) for index, linked in _mir_links(lines, last))
        elif last.assembly:
            links = AssemblyLinks(lines, last.function)
            yield from ((line, linked) for index, line in enumerate(own) if (linked := links.instruction(index)))


def _mir_links(lines: Sequence[str], last: Step) -> Iterator[tuple[int, LinkedInstruction]]:
    sites: Iterator[Site] = iter(())
    for index, line in enumerate(lines):
        if header := _MIR_BLOCK.match(line):
            block = last.function.by_number.get(int(header[1]))
            sites = block.sites() if block else iter(())
        elif _MIR_INSTRUCTION.match(line) and (site := next(sites, None)) and site.instruction.opcode in line:
            yield index, LinkedInstruction(site, True)
