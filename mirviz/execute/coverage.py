"""Make IR record which of its blocks run. Each block sets a byte of its own, so the emulator needs no hook."""

import re
from dataclasses import dataclass

from mirviz.execute.addresses import COVERAGE
from mirviz.execute.comparisons import ComparisonFinder, OperandComparison
from mirviz.ir.module import IrFunction, IrModule
from mirviz.ir.types import NAME

_LABEL = re.compile(rf"^[ \t]*({NAME}):", re.MULTILINE)
#: What must stay at the start of a block.
_LEADING = re.compile(r"(?:\s+|;.*|%\S+ = (?:phi|landingpad)\b.*|(?:cleanup|catch|filter)\b.*|[\[,].*)*")
_ONLY_UNREACHABLE = re.compile(r"unreachable\b")
_SUCCESSOR = re.compile(rf"\blabel %({NAME})")


@dataclass(frozen=True, slots=True)
class MarkedBlock:
    successors: tuple[int, ...]
    comparisons: tuple[OperandComparison, ...]


class MarkedModule:
    """With `records_comparisons`, the code also records what its comparisons test."""

    def __init__(self, module: IrModule, records_comparisons: bool = False) -> None:
        self._pointer = module.pointer_to("i8")
        self._finder = ComparisonFinder(module) if records_comparisons else None
        #: For each function, the label of each block by its number in `RunOutcome.blocks`.
        self.labels: dict[str, dict[int, str]] = {}
        self.blocks: dict[int, MarkedBlock] = {}
        self.count = 0
        self.text = module.with_bodies(self._mark)
        self.slots = self._finder.slots if self._finder else 0

    def _mark(self, function: IrFunction) -> str:
        if re.search(r"\bnaked\b", function.attributes):
            return function.body or ""
        first, *rest = _LABEL.split(function.body or "")
        labels = self.labels[function.name] = {}
        pieces, codes = [], {}
        for label, code in (("", first), *zip(rest[::2], rest[1::2], strict=True)):
            leading = _LEADING.match(code)
            start = leading.end() if leading else 0
            mark = ""
            if start < len(code) and not _ONLY_UNREACHABLE.match(code, start):
                address = f"inttoptr (i64 {COVERAGE + self.count} to {self._pointer})"
                mark = f"store volatile i8 1, {self._pointer} {address}\n  "
                labels[self.count], codes[self.count] = label.strip('"') or "entry", code
                self.count += 1
            pieces.append(f"{label}{':' * bool(label)}{code[:start]}{mark}{code[start:]}")
        if not self._finder:
            return "".join(pieces)
        self._finder.begin(function)
        numbers = {label: number for number, label in labels.items()}
        for number, code in codes.items():
            named = (label.strip('"') for label in _SUCCESSOR.findall(code))
            successors = tuple(numbers[label] for label in named if label in numbers)
            self.blocks[number] = MarkedBlock(successors, tuple(self._finder.comparisons(code)))
        return self._finder.with_stores("".join(pieces))
