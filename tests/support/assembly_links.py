"""Find which instruction each line of assembly comes from, by giving every instruction a source line of its own."""

import re
from itertools import count

from mirviz.llvm.logs.assembly import assembly_by_function
from mirviz.mir.reader import Module
from mirviz.timeline.assembly_links import AssemblyLinks
from tests.support import tools


def link_results(ir, triple):
    """Yield each line of code with the place that llc's `.loc` gives it, and the place that mirviz links it to."""
    ir = re.sub(r'(?m)^target .*|"(?:target-cpu|target-features|tune-cpu)"="[^"]*"', "", ir)
    ir = tools.run("opt-22", "-S", "-passes=debugify", "-debugify-level=locations", text=ir).stdout
    flags = (f"-mtriple={triple}", "-relocation-model=pic", "-o", "-")
    mir = tools.run("llc-22", *flags, "-stop-after=livedebugvalues", text=ir).stdout
    numbers = count(100_000)
    documents = []
    for document in mir.split("\n---\n"):
        if scope := re.search(r"debug-location (![0-9]+)", document):
            scope = re.search(rf"{scope[1]} = !DILocation.*scope: (!\d+)", mir)[1]

            def located(line, scope=scope):
                code, colons, memory = re.sub(r",? debug-location !(?:\d+|DILocation\(.*?\))", "", line[0]).partition(
                    " :: "
                )
                comma = "" if re.fullmatch(r"(?:.* =)? +(?:[a-z-]+ )*\w+", code) else ","
                return (
                    f"{code}{comma} debug-location !DILocation(line: {next(numbers)}, scope: {scope}){colons}{memory}"
                )

            head, _, body = document.partition("\nbody:")
            document = f"{head}\nbody:" + re.sub(r"(?m)^    +(?!successors|liveins|\})\S.*[^{\n]$", located, body)
        documents.append(document)
    # Reading numbers the blocks anew, so both sides start from what llc has read once.
    mir = tools.run("llc-22", *flags, "-x=mir", "-run-pass=none", text="\n---\n".join(documents)).stdout
    assembly = tools.run("llc-22", *flags, "-x=mir", "-start-after=livedebugvalues", text=mir).stdout
    module = Module(mir, "test.mir", triple)
    for name, text in assembly_by_function(assembly).items():
        function, lines = module.function(name), text.split("\n")
        numbered = ((re.search(r"line: (\d+)", site.instruction.text), site) for site in function.sites())
        places = {found[1]: site.at for found, site in numbered if found}
        links, place = AssemblyLinks(lines, function), None
        for index, line in enumerate(lines):
            if found := re.match(r"\t\.loc\t\d+ (\d+)", line):
                place = places.get(found[1])
            elif place and re.match(r"\t[a-z]", line):
                linked = links.instruction(index)
                yield line, place, linked and linked.site.at
