"""A user's allocator as a Python function, or as the name of a file that defines one. Only the user ever names it."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.processes import HANG_VARIABLE, hang_seconds
from mirviz.regalloc.own.time_limit import OutOfTime, call_within
from mirviz.wording import listed

#: What a function may ask for, by the names of its parameters.
ARGUMENTS = ("graph", "intervals", "k", "costs", "allowed", "copies")
_DEFAULT_NAME = "allocate"
#: For one call, or for running the file. It is short because an endless loop may also fill the memory.
_SECONDS = 10


class AllocatorError(Exception):
    """A user's allocator raised an exception, did not end, or returned something that is no allocation."""


class AllocatorFunction:
    """A user's function, which is given the arguments that it names."""

    def __init__(self, code: Callable[..., Any], prints_aside: bool = False) -> None:
        """With `prints_aside`, what it prints goes to standard error, and so stays out of a command's result."""
        self._code, self._prints_aside = code, prints_aside
        self.name = getattr(code, "__name__", "allocator")
        try:
            parameters = inspect.signature(code).parameters.values()
        except (TypeError, ValueError):
            raise MirvizError(f"an allocator is a function or a Python file, not {code!r}") from None
        named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        self._wanted = [each for each in named if each.name.lower() in ARGUMENTS]
        choice = listed(ARGUMENTS, len(ARGUMENTS))
        for each in named:
            if each not in self._wanted and each.default is each.empty:
                raise MirvizError(f"{self.name} has the parameter '{each.name}', but mirviz can give only {choice}")
        self.takes_graph = any(each.name.lower() == "graph" for each in self._wanted)
        if not any(each.name.lower() in ("graph", "intervals") for each in self._wanted):
            raise MirvizError(f"{self.name} needs a parameter named graph or intervals; it may have any of {choice}")

    def call(self, arguments: Mapping[str, Callable[[], object]]) -> object:
        """Call it. `arguments` makes each argument, so that one which it does not take costs nothing."""
        given = {each: arguments[each.name.lower()]() for each in self._wanted}
        by_position = [value for each, value in given.items() if each.kind is each.POSITIONAL_ONLY]
        by_name = {each.name: value for each, value in given.items() if each.kind is not each.POSITIONAL_ONLY}
        seconds = hang_seconds(_SECONDS)

        def whole_answer() -> object:
            answer = self._code(*by_position, **by_name)
            if isinstance(answer, tuple | list):  # a generator's code is the user's too
                return [list(part) if isinstance(part, Iterator) else part for part in answer]
            return answer

        try:
            with redirect_stdout(sys.stderr) if self._prints_aside else nullcontext():
                return call_within(seconds, whole_answer)
        except (Exception, SystemExit, OutOfTime) as error:
            raise AllocatorError(_described(error)) from error


@dataclass(frozen=True)
class AllocatorFile:
    """An allocator named as `mine.py` or `mine.py:name`. The file is run at each use, so an edit shows at once."""

    path: Path
    function: str = ""

    @classmethod
    def named(cls, text: str) -> "AllocatorFile":
        path, colon, name = text.rpartition(":")
        return cls(Path(path).absolute(), name) if colon and name.isidentifier() else cls(Path(text).absolute())

    @property
    def name(self) -> str:
        return self.function or self.path.stem

    def load(self) -> AllocatorFunction:
        names = _run_file(self.path)
        own = {key: each for key, each in names.items() if inspect.isfunction(each) and each.__globals__ is names}
        public = [key for key in own if not key.startswith("_")]
        wanted = self.function or (public[0] if len(public) == 1 else _DEFAULT_NAME)
        if not callable(names.get(wanted)):
            advice = f"; choose one as in {self.path.name}:{public[-1]}" if public else ""
            raise MirvizError(f"it defines no function named {wanted}{advice}", str(self.path))
        return AllocatorFunction(names[wanted], prints_aside=True)


def _run_file(path: Path) -> dict[str, Any]:
    """Run a file as a module that can import its neighbours, and return what it defines."""
    text, module = files.read_bytes(path), type(sys)("mirviz_allocator")
    module.__file__, sys.modules[module.__name__] = str(path), module  # dataclasses look their module up
    seconds = hang_seconds(_SECONDS)
    sys.path.append(str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            call_within(seconds, lambda: exec(compile(text, path, "exec"), vars(module)))
    except SyntaxError as error:
        raise MirvizError(f"line {error.lineno} is not Python: {error.msg}", error.filename or str(path)) from None
    except (Exception, SystemExit, OutOfTime) as error:
        raise MirvizError(f"running it {_described(error)}", str(path)) from error
    finally:
        sys.path.remove(str(path.parent))
    return vars(module)


def _described(error: BaseException) -> str:
    """Say how the code failed, with the innermost line that the exception passed in the user's own file."""
    here = Path(__file__).parent
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent != here]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    text = f"raised {traceback.format_exception_only(error)[-1].strip()}"
    if isinstance(error, OutOfTime):
        text = f"did not end in {hang_seconds(_SECONDS):g} s ({HANG_VARIABLE} sets that time) and was stopped"
    if not own:
        return text
    line = f" (`{own[-1].line}`)" if own[-1].line else ""
    return f"{text}, at line {own[-1].lineno} of {Path(own[-1].filename).name}{line}"
