"""Compile a module once, and read each function's size, frame and allocation figures from LLVM's remarks.

llc and clang write remarks to a file, as YAML. The embedded LLVM can only print them, and there they name no function.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from mirviz import files
from mirviz.analysis.counts import CountKind, Totals
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.flags import with_values_attached

_FRAME_LOWERING = "prolog-?epilog"
_PASSES = f"^(regalloc|{_FRAME_LOWERING}|asm-printer)$"
_OWN_REMARK_FLAG = re.compile(
    r"--?pass-remarks|-R|-f(?:save-)?optimization-record|-fdiagnostics-\w+-(?:hotness|thresh)"
)
_DOCUMENT = re.compile(
    r"^Name: +(SpillReloadCopies|StackSize|InstructionCount)\n(?:.+\n)*?Function: +(.+)\n((?:.+\n)*?)\.\.\.$", re.M
)
_ARGUMENT = re.compile(r"^  - (\w+): +'([-+.\w]+)'$", re.M)
_PRINTED = re.compile(
    r"^remark: .*?:\d+:\d+: (?:(.*)generated in function|(\d+) stack bytes in function '(.*)'|(\d+) instructions in"
    r" function)$",
    re.M,
)
_PRINTED_FIGURE = re.compile(r"(\d[-+.\de]*) ([a-z ]+)")
#: For each kind, the stem of its YAML keys and its printed name.
_KINDS = {
    CountKind.COPY: ("Copies", "copies"),
    CountKind.SPILL: ("Spills", "spills"),
    CountKind.RELOAD: ("Reloads", "reloads"),
    CountKind.FOLDED_SPILL: ("FoldedSpills", "folded spills"),
    CountKind.FOLDED_RELOAD: ("FoldedReloads", "folded reloads"),
    CountKind.ZERO_COST_FOLDED_RELOAD: ("ZeroCostFoldedReloads", "zero cost folded reloads"),
}
#: What greedy's silence about a function means.
NOTHING_TO_COUNT = Totals(dict.fromkeys(_KINDS, 0), dict.fromkeys(_KINDS, 0.0))


@dataclass
class FunctionRemarks:
    instructions: int | None = None
    frame_size: int | None = None
    #: One for each run of the greedy allocator that had something to report.
    allocations: list[Totals] = field(default_factory=list)


@dataclass(frozen=True)
class ModuleRemarks:
    functions: Mapping[str, FunctionRemarks]
    #: The pipeline, by the passes' arguments. Empty under the new pass manager.
    passes: tuple[str, ...]
    #: What the compiler wrote; empty if it failed.
    output: str
    failed: bool


def compile_with_remarks(compiler: Compiler, backend_flags: Sequence[str] = ()) -> ModuleRemarks:
    """Compile the module. Raises `MirvizError` if the compiler fails before its first pass.

    The user's own flags for remarks are left out, since they would filter or redirect them.
    """
    own = compiler.flags if compiler.is_clang else with_values_attached(compiler.flags)
    compiler = replace(compiler, flags=tuple(flag for flag in own if not _OWN_REMARK_FLAG.match(flag)))
    with TemporaryDirectory(prefix="mirviz-") as folder:
        file = Path(folder, "remarks.yaml")
        driver, backend = _remark_flags(compiler, file)
        with compiler.with_flags(*driver).run((*backend_flags, *backend, "-debug-pass=Arguments")) as run:
            run.wait()
        log = files.decode(run.log[:])
        functions = _read_yaml(files.decode(file.read_bytes())) if file.exists() else _read_printed(log)
    passes = re.findall(r" -([\w.-]+)", " ".join(re.findall(r"^Pass Arguments:(.*)", log, re.M)))
    if run.failed and not (passes or functions):
        raise run.error(compiler.file)
    return ModuleRemarks(functions, tuple(passes), "" if run.failed else run.output, run.failed)


def _remark_flags(compiler: Compiler, file: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the flags for clang's driver and for the back end.

    One remark for each function is always printed too, so that a long compile is not taken for a hang.
    """
    if compiler.is_clang:
        record = (f"-foptimization-record-file={file}", f"-foptimization-record-passes={_PASSES}")
        return ("-fsave-optimization-record", *record, f"-Rpass-analysis={_FRAME_LOWERING}"), ()
    if compiler.tool.is_embedded:
        return (), ("-pass-remarks-missed=regalloc", f"-pass-remarks-analysis={_PASSES}")
    record = (f"-pass-remarks-output={file}", f"-pass-remarks-filter={_PASSES}")
    return (), (*record, f"-pass-remarks-analysis={_FRAME_LOWERING}")


def _read_yaml(text: str) -> dict[str, FunctionRemarks]:
    """Read the remarks by pattern. A YAML parser would take longer than the compile."""
    found: dict[str, FunctionRemarks] = defaultdict(FunctionRemarks)
    for kind, name, body in _DOCUMENT.findall(text.replace("\r\n", "\n")):
        function = found[yaml.load(name, yaml.BaseLoader) if name[0] in "'\"" else name]
        values = dict(_ARGUMENT.findall(body))
        if kind == "StackSize" and values.get("NumStackBytes", "").isdecimal():
            function.frame_size = int(values["NumStackBytes"])
        elif kind == "InstructionCount":
            function.instructions = int(values["NumInstructions"])
        elif kind == "SpillReloadCopies":
            values["NumCopies"] = values.get("NumVRCopies", "0")
            function.allocations.append(_totals(values, 0, "Num{}", "Total{}Cost"))
    return dict(found)


def _read_printed(log: str) -> dict[str, FunctionRemarks]:
    """Only the remark on the frame names its function. The allocator's come before it, and the sizes in its order."""
    found: dict[str, FunctionRemarks] = {}
    allocations: list[Totals] = []
    unprinted: deque[FunctionRemarks] = deque()
    for figures, frame_size, name, instructions in _PRINTED.findall(log):
        if figures:
            allocations.append(_totals(dict(_printed_figures(figures)), 1, "{}", "total {} cost"))
        elif frame_size:
            found[name], allocations = FunctionRemarks(None, int(frame_size), allocations), []
            unprinted.append(found[name])
        elif unprinted:
            unprinted.popleft().instructions = int(instructions)
    return found


def _printed_figures(text: str) -> Iterator[tuple[str, str]]:
    for value, words in _PRINTED_FIGURE.findall(text):
        yield words.strip().removeprefix("virtual registers "), value


def _totals(values: Mapping[str, str], spelling: int, number_key: str, cost_key: str) -> Totals:
    return Totals(
        {kind: int(values.get(number_key.format(names[spelling]), 0)) for kind, names in _KINDS.items()},
        {kind: float(values.get(cost_key.format(names[spelling]), 0)) for kind, names in _KINDS.items()},
    )
