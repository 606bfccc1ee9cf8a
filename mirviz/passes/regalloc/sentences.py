"""One decision of an allocator, and the sentence that tells it. The sentence is only built when it is read."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from math import inf
from typing import Any, NamedTuple

from mirviz.analysis.wording import cost_text, counted, listed


class Action(StrEnum):
    START = "start"
    START_AGAIN = "start-again"
    DONE = "done"
    DISPLACE = "displace"
    # color
    SIMPLIFY = "simplify"
    BRIGGS = "briggs"
    GEORGE = "george"
    PRECOLOUR = "precolour"
    POSTPONE = "postpone"
    INTERFERE = "interfere"
    NO_COMMON_REGISTER = "no-common-register"
    FREEZE = "freeze"
    POTENTIAL_SPILL = "potential-spill"
    SELECT = "select"
    SELECT_HINT = "select-hint"
    SPILL = "spill"
    EVICT = "evict"
    # linear-scan
    EXPIRE = "expire"
    TAKE = "take"
    TAKE_HINT = "take-hint"
    TAKE_OVER = "take-over"
    SPILL_NEW = "spill-new"


class Decision(NamedTuple):
    action: Action
    #: What it is about, the subject first.
    values: tuple[str, ...]
    #: The numbers and registers in its sentence; `_sentence` shows their order.
    facts: tuple[Any, ...]

    @property
    def text(self) -> str:
        return _sentence(self.action, self.values, self.facts)

    @property
    def assigned(self) -> Iterable[tuple[str, str]]:
        """The values that it gave a register, each with that register."""
        if self.action in (Action.SELECT, Action.SELECT_HINT, Action.PRECOLOUR):
            return tuple(self.facts[0])
        if self.action in (Action.TAKE, Action.TAKE_HINT, Action.TAKE_OVER):
            return ((self.values[0], self.facts[0]),)
        return ()

    @property
    def deprived(self) -> Sequence[str]:
        """The values that it leaves without a register. They are spilled, unless it is a `DISPLACE`."""
        if self.action in (Action.EVICT, Action.TAKE_OVER, Action.DISPLACE):
            return self.values[1:]
        return self.values if self.action in (Action.SPILL, Action.SPILL_NEW) else ()


def crowd(value: str, neighbours: int, degree: int, registers: int, offered: int) -> str:
    """A node's degree beside its K."""
    has = counted(neighbours, "neighbour") + (f" that can block {degree} registers" if degree != neighbours else "")
    choice = counted(registers, "register")
    if registers < offered:
        choice = f"the {choice} that calls, fixed registers and classes leave it"
    return f"{value} has {has}, {'fewer' if degree < registers else 'not fewer'} than {choice}"


def _held(taken: Sequence[str], barred: int) -> str:
    """All that narrows a node's choice, so that the numbers add up to K."""
    held = f"its neighbours hold {listed(taken)}" if taken else "no neighbour holds a register that it could use"
    return f"calls, fixed registers and classes rule out {counted(barred, 'register')}, and {held}" if barred else held


def _sentence(action: Action, values: tuple[str, ...], facts: tuple[Any, ...]) -> str:
    value, other = (*values, "", "")[:2]
    match action, facts:
        case Action.START, (number, size):
            return f"Round {number}: {counted(size, 'live interval')}, in the order of their starts"
        case Action.START, (number, size, edges, copies):
            graph = f"{counted(size, 'value')}, {counted(edges, 'interference')}"
            return f"Round {number}: the graph has {graph} and {counted(copies, 'copy', 'copies')}"
        case Action.START_AGAIN, _:
            return f"{listed(values)} got no register: add spill code and start again" if values else "Start again"
        case Action.DISPLACE, (register,):
            return f"Neither {value} nor {other} can be spilled: next round, {other} must leave {register} to {value}"
        case Action.DONE, (used,):
            return f"Every value has a register, and {counted(used, 'register is', 'registers are')} used"
        case Action.SIMPLIFY, _:
            return f"{crowd(value, *facts)}: push it"
        case Action.BRIGGS, (heavy, registers):
            busy, choice = counted(heavy, "neighbour"), counted(registers, "register")
            return f"{value} and {other} together have {busy} of high degree, fewer than {choice} (Briggs): merge them"
        case Action.GEORGE, (neighbours,):
            each = f"{value} has {counted(neighbours, 'neighbour')}, and none of high degree is new to {other}"
            return f"{each} (George): merge them"
        case Action.PRECOLOUR, (_, neighbours):
            each = f"{value} has {counted(neighbours, 'neighbour')}, and none of high degree could use {other}"
            return f"{each} (George): merge it with {other}"
        case Action.POSTPONE, (heavy, registers):
            busy, choice = counted(heavy, "neighbour"), counted(registers, "register")
            together = f"{value} and {other} together have {busy} of high degree, not fewer than {choice}"
            return f"{together}, and George's test fails too: the copy waits"
        case Action.POSTPONE, _:
            return f"{value}'s neighbour {values[2]} is of high degree and may need {other} (George): the copy waits"
        case Action.INTERFERE, _:
            return f"{value} and {other} interfere: the copy between them stays"
        case Action.NO_COMMON_REGISTER, _:
            return f"No register is open to both {value} and {other}: the copy between them stays"
        case Action.FREEZE, (copies, *degree):
            return f"{crowd(value, *degree)}, but waits for {counted(copies, 'copy', 'copies')}: stop waiting (freeze)"
        case Action.POTENTIAL_SPILL, (cost, cheapest, *degree):
            price = "spilling it would not help" if cost == inf else f"spilling it costs {cost_text(cost)}"
            rank = ", the least for each neighbour" if cheapest and cost != inf else ""
            return f"{crowd(value, *degree)}; {price}{rank}: push it and hope"
        case Action.SELECT, (assigned, taken, barred, free):
            return f"Pop {value}: {_held(taken, barred)}, which leaves {free}; it gets {assigned[0][1]}"
        case Action.SELECT_HINT, (assigned, free):
            return (
                f"Pop {value}: of {counted(free, 'free register')} it gets {assigned[0][1]}, for its copy with {other}"
            )
        case Action.SPILL, (node, taken, barred):
            held = _held(taken, barred) if taken else "calls and fixed registers rule out every register"
            return f"Pop {node}: {held}, which leaves none; spill {'it' if values == (node,) else listed(values)}"
        case Action.EVICT, (register,):
            stuck = f"{value} finds no register, and spilling it would not help"
            return f"{stuck}: spill {listed(values[1:])} to free {register}"
        case Action.EXPIRE, (register, end):
            return f"{value} ended at {end}: {register} is free again"
        case Action.TAKE, (register, start, end, free):
            choice = counted(free, "register is", "registers are")
            return f"{value} lives from {start} to {end}, and {choice} free: it takes {register}"
        case Action.TAKE_HINT, (register, start, end):
            return f"{value} lives from {start} to {end}: it takes {register}, which is free, for its copy with {other}"
        case Action.TAKE_OVER, (register, end, other_end):
            why = f"{other} ends at {other_end}, later than {end}" if other_end > end else "it cannot be spilled"
            return f"No register is free for {value}, and {why}: spill {listed(values[1:])} and take {register}"
        case Action.SPILL_NEW, (end, None):
            return f"No register that {value} may use is free or can be freed: spill it"
        case Action.SPILL_NEW, (end, other_end):
            return f"No register is free for {value}, which ends at {end}, when the others end by {other_end}: spill it"
    raise ValueError(action, facts)
