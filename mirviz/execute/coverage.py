"""Make IR record which of its blocks run. Each block sets a byte of its own, so the emulator needs no hook."""

import re

from mirviz.execute.addresses import COVERAGE
from mirviz.ir.module import IrFunction, IrModule
from mirviz.ir.types import NAME

_LABEL = re.compile(rf"^[ \t]*({NAME}):", re.MULTILINE)
#: What must stay at the start of a block.
_LEADING = re.compile(r"(?:\s+|;.*|%\S+ = (?:phi|landingpad)\b.*|(?:cleanup|catch|filter)\b.*|[\[,].*)*")
_ONLY_UNREACHABLE = re.compile(r"unreachable\b")


class MarkedModule:
    def __init__(self, module: IrModule) -> None:
        self._pointer = module.pointer_to("i8")
        #: For each function, the label of each block by its number in `RunOutcome.blocks`.
        self.labels: dict[str, dict[int, str]] = {}
        self.count = 0
        self.text = module.with_bodies(self._mark)

    def _mark(self, function: IrFunction) -> str:
        if re.search(r"\bnaked\b", function.attributes):
            return function.body or ""
        first, *rest = _LABEL.split(function.body or "")
        labels = self.labels[function.name] = {}
        pieces = []
        for label, code in (("", first), *zip(rest[::2], rest[1::2], strict=True)):
            leading = _LEADING.match(code)
            start = leading.end() if leading else 0
            mark = ""
            if start < len(code) and not _ONLY_UNREACHABLE.match(code, start):
                address = f"inttoptr (i64 {COVERAGE + self.count} to {self._pointer})"
                mark = f"store volatile i8 1, {self._pointer} {address}\n  "
                labels[self.count] = label.strip('"') or "entry"
                self.count += 1
            pieces.append(f"{label}{':' * bool(label)}{code[:start]}{mark}{code[start:]}")
        return "".join(pieces)
