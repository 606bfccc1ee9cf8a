"""Ask which values are live at the start or end of a block, or before or after an instruction."""

import re
from collections import deque
from dataclasses import replace

from mirviz.analysis.liveness import liveness
from mirviz.errors import MirvizError
from mirviz.lessons.questions.question import Assessment, Question, names_text, value_named
from mirviz.mir import At, OperandKind
from mirviz.mir.three_address.printer import block_labels, with_block_number
from mirviz.view.chosen_decision import mentions
from mirviz.view.places import read_place
from mirviz.view.viewpoint import Viewpoint


class LiveSetQuestion(Question):
    form = "Their names, or none"
    is_about_analysis = True

    def __init__(self, place: str, viewpoint: Viewpoint, is_after: bool) -> None:
        self._function = function = viewpoint.function
        place = with_block_number(place, function)
        if not re.fullmatch(r"bb\.\d+(:\d+)?", place):
            raise MirvizError("name a block or an instruction, as in 'live-in bb.1' or 'live-out bb.1:0'")
        if not mentions(function):
            raise MirvizError("there are no virtual registers at this step; choose an earlier one")
        chosen = replace(viewpoint, selection=read_place(place, viewpoint))
        assert chosen.block
        if site := chosen.site:
            if site.instruction.is_phi:
                raise MirvizError("the PHIs of a block act at once; ask about the block, or a later instruction")
            self._point = At(site.at.block, site.at.position + is_after)
            earlier = chosen.block.instructions[: self._point.position]
            is_inside = self._point.position < len(chosen.block.ids)
            if is_inside and any(not line.is_phi and line.of_kind(OperandKind.BLOCK) for line in earlier):
                raise MirvizError("that point lies between two branches; ask about the end of the block")
            line = f"line {site.at.position + 1} of block {self._block_name(site.at.block)}"
            where = f"just {'after' if is_after else 'before'} {line}, {self._quoted(site.at)}"
        else:
            self._point = At(chosen.block.number, len(chosen.block.ids) * is_after)
            where = f"at the {'end' if is_after else 'start'} of block {self._block_name(chosen.block.number)}"
        self._live = frozenset(liveness(function).before(self._point).values)
        self.prompt = f"Which values are live {where}?"
        self.solution = names_text(self._live)
        self.asked = chosen
        self.solved = replace(chosen, overlays=viewpoint.overlays | {"live-ranges" if site else "live-sets"})

    def _judge(self, answer: str) -> Assessment:
        values, words = mentions(self._function), re.findall(r"[^\s,;{}∅]+", answer)
        words = [word for word in words if word.lower() not in ("none", "and") or f"%{word}" in values]
        given = {value_named(word, values) for word in words}
        if missing := self._live - given:
            return Assessment(0, f"{min(missing)} is live too: {self._why_live(min(missing))}.")
        if extra := given - self._live:
            return Assessment(0, f"{min(extra)} is not live: {self._why_dead(min(extra))}.")
        return Assessment(1, "")

    def _block_name(self, number: int) -> str:
        return block_labels(self._function)[number] if self._function.is_three_address else f"bb.{number}"

    def _quoted(self, at: At) -> str:
        return f"`{self._function.site(at).instruction.text}`"

    def _why_live(self, value: str) -> str:
        """Name the nearest instruction that reads a live value."""
        function, live_sets = self._function, liveness(self._function)
        work, seen = deque([self._point]), set()
        while work:
            number, position = work.popleft()
            for at in range(position, len(function.by_number[number].ids)):
                if any(read.place == value for read in live_sets.accesses[number][at].reads):
                    return f"{self._quoted(At(number, at))} reads it, on a path from here that does not write it first"
            for block in map(function.by_number.__getitem__, function.by_number[number].successors):
                for site in block.sites():
                    arms = site.instruction.arms if site.instruction.is_phi else ()
                    if any(arm.name == value and source == number for arm, source in arms):
                        return f"{self._quoted(site.at)} reads it at the end of {self._block_name(number)}"
                if value in live_sets.live_in(block.number) and block.number not in seen:
                    seen.add(block.number)
                    work.append(At(block.number, 0))
        return "some path from here reads it before writing it"

    def _why_dead(self, value: str) -> str:
        number, position = self._point
        for site in list(self._function.by_number[number].sites())[position:]:
            line = site.instruction
            if any(operand.name == value for operand in line.defs):
                return f"{self._quoted(site.at)} writes it before anything reads it"
            if line.is_phi and any(arm.name == value for arm, _ in line.arms):
                return f"{self._quoted(site.at)} reads it at the end of a predecessor, not in this block"
        return "no path from here reads it without writing it first"
