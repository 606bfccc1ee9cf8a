"""Ask for a register, or a spill, for every value.

    a=r0 b=r1 c=spill d=r0              one colouring; `color` then places the spill code's values
    c=spill; a=r0 b=r1 c_1=r2 ...       rounds, as the colouring game gives them

The answer holds no code and no figure. Its spills are made again, and the result is proved and counted.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mirviz.analysis.counts import Totals
from mirviz.checks.allocation.own_steps import check_own_step
from mirviz.errors import MirvizError
from mirviz.lessons.questions.question import (
    GRAPH_PANEL,
    Assessment,
    Question,
    UnreadableAnswer,
    names_text,
    value_named,
)
from mirviz.passes import Settings, run_function
from mirviz.passes.edit import Outcome, Refusal
from mirviz.regalloc.color.graph import ColoringGraph
from mirviz.regalloc.color.rounds import colour_from, first_round, totals_of
from mirviz.regalloc.color.spill_search import colouring_within, is_within
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult
from mirviz.timeline.decisions import DecisionKind, Round
from mirviz.timeline.notes import Note
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text, listed, shortened

ALLOCATOR = "color"
#: The share of the marks for a right allocation that costs more than the goal.
COSTLY_SHARE = 0.5
_SPILL, _MOST_ROUNDS = "spill", 30
_OTHER_CHOICES = Note("These choices meet the goal. Left to itself, the allocator misses it.")
_CHOICE = re.compile(r"([^\s,=:]+)\s*[=:]\s*([^\s,=:]+)")


class _WrongColouring(MirvizError):
    pass


class _Choices(NamedTuple):
    registers: dict[str, str]
    spilled: list[str]


class ColouringQuestion(Question):
    """Full marks go to a right allocation that costs no more than the goal, which by default is `color`'s cost."""

    panels = (GRAPH_PANEL,)

    def __init__(self, words: str, viewpoint: Viewpoint, settings: Settings) -> None:
        if not (goal := re.fullmatch(r"(?:cost +([0-9]{1,9}(?:\.[0-9]+)?))?", words)):
            raise MirvizError("write 'colouring', or 'colouring cost 2' for the cost that earns full marks")
        steps = viewpoint.steps
        index = next((index for index, step in enumerate(steps) if step.name == ALLOCATOR and not step.origin), None)
        if index is None or not steps[index].decisions:
            stopped = steps[-1].stopped
            raise MirvizError(f"the code cannot be coloured: {stopped}" if stopped else "add color to the passes")
        self.before, self.settings = steps[index - 1], settings
        self.goal = float(goal[1]) if goal[1] else totals_of(steps[index]).cost
        self.solved = viewpoint.at(index)
        self.asked = self.solved.with_state(decision=0)
        attempt = first_round(self.before.function, settings)
        if self._misses_goal(steps[index]) and (cheaper := colouring_within(attempt, self.goal)):
            noted = replace(cheaper, notes=(_OTHER_CHOICES, *cheaper.notes))
            step = run_function(ALLOCATOR, lambda _: noted, self.before.function)
            self.solved = replace(viewpoint.at(index - 1), steps=(*steps[:index], step)).at(index)
        self._first = steps[index].decisions.rounds[0]
        registers = _registers_of(attempt)
        aim = f"at a cost of at most {goal[1]}" if goal[1] else "as cheaply as you can"
        self.prompt = f"Give each value {listed(registers, 8, 'or')}, or spill it, {aim}."
        self.form = f"name={registers[0]} name={_SPILL} …"
        solved = self.solved.step
        shortfall = ", which misses the goal: mirviz found nothing that meets it" * self._misses_goal(solved)
        self.solution = f"{answer_of(solved)} (cost {cost_text(totals_of(solved).cost)}{shortfall})"

    def _misses_goal(self, step: Step) -> bool:
        return not is_within(totals_of(step).cost, self.goal)

    @property
    def identity(self) -> tuple[object, ...]:
        return super().identity, tuple(self._first.allowed.items()), tuple(self._first.costs.items()), self.goal

    def judge_cost(self, totals: Totals) -> Assessment:
        """Judge an allocation that has been proved right."""
        cost = f"It costs {cost_text(totals.cost)}"
        if is_within(totals.cost, self.goal):
            return Assessment(1, f"{cost}.", totals)
        return Assessment(COSTLY_SHARE, f"{cost}, and the goal is {cost_text(self.goal)}.", totals)

    def _judge(self, answer: str) -> Assessment:
        try:
            outcome = self._allocated(answer)
        except _WrongColouring as wrong:
            return Assessment(0, wrong.message)
        except Refusal as refusal:
            return Assessment(0, f"These spills leave no way to finish: {refusal}.")
        step = Step(ALLOCATOR, **vars(outcome))
        if outcome.allocation and (problems := check_own_step(self.before.function, step, [])):
            return Assessment(0, f"The allocated code is wrong: {problems[0].message}.")
        return self.judge_cost(totals_of(outcome))

    def _allocated(self, answer: str) -> Outcome:
        *earlier, last = [text for text in answer.split(";") if text.strip()] or [""]
        most = 0 if self.before.function.is_bare_graph else _MOST_ROUNDS
        if len(earlier) > most or any(word != _SPILL for text in earlier for _, word in _CHOICE.findall(text)):
            earlier, last = [], answer.replace(";", " ")  # the semicolons only part the values
        attempt: AllocationRound | Outcome = first_round(self.before.function, self.settings)
        for number, text in enumerate((*earlier, last)):
            assert isinstance(attempt, AllocationRound)
            choices = _read_choices(text, attempt, must_be_whole=number == len(earlier))
            if fault := next(_faults(choices, attempt), None):
                raise _WrongColouring(fault)
            record = attempt.new_record(Round)
            record.add(DecisionKind.ASSIGN, "", assigned=choices.registers.items())
            record.add(DecisionKind.SPILL, "", choices.spilled)
            attempt = attempt.conclude(RoundResult(*choices), record)
        return colour_from(attempt)


def answer_of(step: Step) -> str:
    """Write a step's finished allocation as an answer."""
    last = step.decisions.state(-1)
    spills = (record.decisions[-1].values for record in step.decisions.rounds[:-1])
    rounds: list[Mapping[str, str]] = [dict.fromkeys(values, _SPILL) for values in spills if values]
    rounds.append(dict(sorted(last.registers.items())) | dict.fromkeys(last.spilled, _SPILL))
    return "; ".join(" ".join(f"{value}={place}" for value, place in each.items()) for each in rounds)


def _registers_of(attempt: AllocationRound) -> list[str]:
    offered = (name for choice in attempt.constraints.choices.values() for name in choice.registers.values())
    return list(dict.fromkeys(offered))


def _read_choices(text: str, attempt: AllocationRound, must_be_whole: bool) -> _Choices:
    values, offered = attempt.constraints.choices, _registers_of(attempt)
    if rest := _CHOICE.sub("", text).replace(",", " ").split():
        raise UnreadableAnswer(f"Write each value with its register or a spill, as in {shortened(rest[0], 40)}=spill.")
    given: dict[str, str] = {}
    for name, word in _CHOICE.findall(text):
        value, place = value_named(name, values), word if word == _SPILL else f"${word.removeprefix('$')}"
        if place not in (_SPILL, *offered):
            raise UnreadableAnswer(f"There is no register {shortened(word, 40)}; there are {listed(offered, 30)}.")
        if given.setdefault(value, place) != place:
            raise UnreadableAnswer(f"{value} is given twice.")
    if (must_be_whole or not given) and (missing := values.keys() - given):
        raise UnreadableAnswer(f"Still without a register or a spill: {names_text(missing)}.")
    registers = {value: place for value, place in given.items() if place != _SPILL}
    return _Choices(registers, [value for value in given if value not in registers])


def _faults(choices: _Choices, attempt: AllocationRound) -> Iterator[str]:
    graph, registers = ColoringGraph(attempt), choices.registers
    allowed = attempt.constraints.allowed_registers()
    for value in choices.spilled:
        if not attempt.can_spill(value):
            yield f"{value} belongs to spill code, and cannot be spilled again."
    for value, register in registers.items():
        if register not in allowed[value]:
            yield f"{value} cannot be in {register}: it may have only {listed(allowed[value], 8, 'or') or 'a spill'}."
        for other in map(graph.names.__getitem__, graph.edges[graph.numbers[value]]):
            if other in registers and attempt.function.target.overlap(register, registers[other]):
                yield f"{value} and {other} interfere, so they cannot both be in {register}."
