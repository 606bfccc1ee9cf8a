"""The settings of single views and overlays, such as the pinned instruction.

A feature adds a setting by adding one field to `ViewState`. The window changes it with `session.set_state(name=...)`,
a workspace saves it, and `export --state NAME=JSON` sets it, with hyphens in the name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import msgspec

from mirviz.errors import MirvizError
from mirviz.wording import listed


class DifferenceMark(NamedTuple):
    """One place where this side of a comparison differs from the other."""

    block: int
    #: The id of the instruction, or of the block itself.
    subject: int
    #: A name from the overlay's table of legend keys.
    kind: str
    operands: tuple[int, ...] = ()
    #: Written in the block, for a difference that no line shows.
    text: str = ""


class ChosenLine(NamedTuple):
    """A source line that the user clicked. It applies while `instruction`, which the click chose, stays selected."""

    file: str
    line: int
    instruction: int


@dataclass(frozen=True)
class ViewState:
    """Each field has a default, and a type that msgspec converts to and from JSON."""

    #: The index of the chosen allocator decision. Read it through `Viewpoint.decision`, which checks its range.
    decision: int | None = None
    #: The id of the instruction that the reaching-definitions overlay compares others with.
    pinned: int | None = None
    #: The step that the text diff compares with, named as for `--step`. None means the step before.
    diff_base: str | None = None
    source_line: ChosenLine | None = None
    #: The index of the chosen problem, among the step's problems.
    problem: int | None = None
    differences: tuple[DifferenceMark, ...] = ()
    #: The arguments of the run that is shown, as `--args` takes them. None shows no run.
    run_args: str | None = None
    #: The index of the chosen instruction in that run. None shows the whole run.
    run_position: int | None = None
    #: Whether compact text leaves out the register class of each def.
    hide_classes: bool = False

    def to_json(self) -> dict[str, object]:
        """Return the settings that differ from their defaults, as JSON data under their `--state` names."""
        values = ((name, getattr(self, each.name), each.default) for name, each in _SETTINGS.items())
        return {name: msgspec.to_builtins(value) for name, value, default in values if value != default}

    def with_json(self, settings: Mapping[str, object]) -> "ViewState":
        """Return a copy with the given settings, which are as `to_json` returns them. Null restores a default."""
        state = self
        for name, value in settings.items():
            if not (setting := _SETTINGS.get(name)):
                raise MirvizError(f"there is no view setting '{name}'; there are {listed(_SETTINGS, len(_SETTINGS))}")
            try:
                typed = setting.default if value is None else msgspec.convert(value, setting.type)
            except msgspec.ValidationError as error:
                raise MirvizError(f"the view setting '{name}' has a wrong value: {error}") from None
            state = replace(state, **{setting.name: typed})  # type: ignore[arg-type]
        return state


_SETTINGS = {each.name.replace("_", "-"): each for each in fields(ViewState)}
