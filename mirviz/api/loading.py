"""Load a timeline from a file or a string."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from mirviz.api.timeline import Timeline
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.llvm.run.flags import typed_flags
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.project.project import Project
from mirviz.sources import Input, Options
from mirviz.sources.inputs import own_step_name
from mirviz.wording import listed, split_names

OwnPass = Callable[[Function], Outcome]
File = str | os.PathLike[str]


def load(file: File, function: str | None = None, **options: Any) -> Timeline:
    """Return the timeline of one function of a .mir file, a log, IR, C or a workspace; by default of the first.

    The options are the command line's: passes, allocator, target, registers, preserved, register_rich, rich_threshold,
    textbook, llc, clang, flags, run and ir. `allocator` may be a function of your own, and so may any of `passes`.
    """
    return Timeline(Project(Input(os.fspath(file))), options_from(**options), function)


def load_text(text: str, function: str | None = None, *, name: str = "text", **options: Any) -> Timeline:
    """Load a timeline from a string. The suffix of `name` tells the language, where the text does not."""
    return Timeline(Project(Input(name, text.encode())), options_from(**options), function)


def functions(file: File, **options: Any) -> list[str]:
    """Return the names of the file's functions, as `load` takes them."""
    return [entry.name for entry in Project(Input(os.fspath(file))).source(options_from(**options)).entries]


def sample(name: str) -> Path:
    """Return the path of one of the files that come with mirviz."""
    suffixes = (".mir", ".tac", ".ll", ".c", ".log")
    known = {path.name: path for path in sorted(SAMPLES.rglob("*")) if path.suffix in suffixes}
    if name not in known:
        raise MirvizError(f"there is no sample '{name}'; there are {listed(list(known), len(known))}")
    return known[name]


def options_from(
    *,
    passes: str | Iterable[str | OwnPass] | None = None,
    allocator: Callable[..., object] | File | None = None,
    target: str | None = None,
    registers: int | None = None,
    preserved: int | None = None,
    register_rich: bool = False,
    rich_threshold: int = Settings.rich_threshold,
    textbook: bool | None = None,
    llc: File | None = None,
    clang: File | None = None,
    flags: str | Iterable[str] = (),
    run: int | None = None,
    ir: bool = False,
) -> Options:
    numbers = (("registers", registers, 1), ("preserved", preserved, 0), ("rich_threshold", rich_threshold, 0))
    for name, number, least in (*numbers, ("run", run, 1)):
        if number is not None and (not isinstance(number, int) or number < least):
            raise MirvizError(f"{name} must be a whole number, at least {least}")
    own: dict[str, OwnPass] = {}
    wanted = split_names(passes) if isinstance(passes, str) else passes
    names = None if wanted is None else tuple(each if isinstance(each, str) else _name(each, own) for each in wanted)
    options = Options(
        passes=names,
        target=target,
        settings=Settings(registers, preserved, bool(register_rich), rich_threshold, textbook=textbook),
        llc=None if llc is None else os.fspath(llc),
        clang=None if clang is None else os.fspath(clang),
        flags=typed_flags(flags) if isinstance(flags, str) else tuple(flags),
        own_passes=tuple((name, _Checked(name, code)) for name, code in own.items()),
        run=run,
        ir=bool(ir),
    )
    return options if allocator is None else options.with_own_allocator(allocator)


def _name(code: OwnPass, own: dict[str, OwnPass]) -> str:
    """Return the name of a user's pass, and enter it in `own`."""
    name = own_step_name(getattr(code, "__name__", "pass"), [name for name, other in own.items() if other is not code])
    own[name] = code
    return name


class _Checked:
    """A user's pass, whose result is checked. No two are equal, so an edited pass never gets earlier steps."""

    def __init__(self, name: str, code: OwnPass) -> None:
        self._name, self._code = name, code

    def __call__(self, function: Function, settings: Settings) -> Outcome:
        outcome = self._code(function)
        if not isinstance(outcome, Outcome):
            raise MirvizError(f"the pass {self._name} must end with 'return edit.finish()'")
        for event in outcome.events:
            line = site.instruction if (site := outcome.function.find(event.subject)) else None
            if line and line.fault and not any(line is old for old in function.instructions()):
                raise MirvizError(f"the pass {self._name} wrote `{line.text}` at {event.at}: {line.fault[1]}")
        return outcome
