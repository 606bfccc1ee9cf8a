"""Find what a line of the compiler's output names: registers, stack slots, blocks and slot indexes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from mirviz.llvm.logs.dump import DumpReader, dumps_in, slot_sites
from mirviz.mir import Function
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection

_NAME = re.compile(
    r"%?\bbb\.(?P<block>\d{1,9})|(?P<value>%(?:stack\.)?\d{1,9}\b|\$[a-z]\w*)|(?<![\w.%+-])(?P<slot>\d{1,12})[Berd]\b(?![+-]\d)"
)


class MessageLink(NamedTuple):
    """Where a click leads: to a step, with something chosen there."""

    step: int
    selection: Selection
    tip: str


class MessageLinks:
    """The links of one step's output. What the pass removed is linked to the step before."""

    def __init__(self, steps: Sequence[Step], index: int) -> None:
        self._step = steps[index]
        self._sides = [(at, steps[at].function) for at in (index, index - 1) if at >= 0]

    def in_line(self, line: str) -> Iterator[tuple[int, int, MessageLink]]:
        """Yield the start, end and link of each name that stands for something in the code."""
        for found in _NAME.finditer(line):
            if found["block"]:
                link = self._block(int(found["block"]))
            else:
                link = self._value(found["value"]) if found["value"] else self._slots.get(int(found["slot"]))
            if link:
                yield found.start(), found.end(), link

    def _block(self, number: int) -> MessageLink | None:
        """A pass that renumbers blocks prints the old numbers."""
        blocks = ((index, block) for index, code in reversed(self._sides) if (block := code.by_number.get(number)))
        index, block = next(blocks, (0, None))
        return (
            MessageLink(self._step_with(block.id, index), Selection(block.id), f"Go to {block.name}") if block else None
        )

    def _value(self, name: str) -> MessageLink | None:
        index = next((index for (index, _), names in zip(self._sides, self._names, strict=True) if name in names), None)
        if index is None and name in self._step.function.target.registers:
            index = self._sides[0][0]
        return None if index is None else MessageLink(index, Selection(value=name, step=index), f"Choose {name}")

    @cached_property
    def _names(self) -> list[set[str]]:
        return [{each.name for line in set(code.instructions()) for each in line.operands} for _, code in self._sides]

    @cached_property
    def _slots(self) -> dict[int, MessageLink]:
        """The indexes are those of a numbered dump in the output itself, or else of the steps' own dumps."""
        function = self._step.function
        reader = DumpReader(function.name, function.triple or function.target.name)
        texts = [text for each in self._step.messages for text in dumps_in(each.text, function.name)]
        links: dict[int, MessageLink] = {}
        for numbered in (*map(reader.read, texts[:1] + texts[1:][-1:]), *(code for _, code in self._sides)):
            if any(block.slots for block in numbered.blocks):
                links = dict(self._slots_of(numbered)) | links
        return links

    def _slots_of(self, numbered: Function) -> Iterator[tuple[int, MessageLink]]:
        found = [(slot_sites(numbered, code), index, code) for index, code in self._sides]
        sites, index, code = max(found, key=lambda each: len(each[0]))
        for slot, site in sites.items():
            selection = Selection(code.by_number[site.at.block].id, site.id)
            yield slot, MessageLink(self._step_with(site.id, index), selection, site.instruction.text[:200])
        for block in numbered.blocks if sites else ():
            if block.slot is not None and (link := self._block(block.number)):
                yield block.slot, link

    def _step_with(self, identity: int, otherwise: int) -> int:
        index, code = self._sides[0]
        return index if identity in code.by_id or code.find(identity) else otherwise
