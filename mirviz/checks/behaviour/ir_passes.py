"""Find the IR pass that miscompiles a function, where the code is already wrong when selection ends.

The module is dumped after each of the back end's IR passes. A compiler that does not optimise turns those dumps into
code, and a bisection finds the first that is wrong.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from mirviz.checks.behaviour.builds import PipelineBuild
from mirviz.checks.behaviour.search import first_wrong_step
from mirviz.execute.outcome import Judgement, NotRunnableError
from mirviz.llvm.logs.ir_dumps import module_dumps
from mirviz.llvm.run.compiler import print_filter_flags

#: Compiles a module without optimising it, and tells whether the function is then wrong. May raise `NotRunnableError`.
IsWrong = Callable[[str], bool]


class IrPass(NamedTuple):
    name: str
    #: Which run of this pass in the pipeline it is, from 1.
    instance: int
    #: The passes just before it whose IR could not be judged.
    suspects: tuple[str, ...]


def first_wrong_ir_pass(build: PipelineBuild, text: str, function: str, judges: Iterable[IsWrong]) -> IrPass | None:
    """Return None if the IR that selection receives is right, or if that cannot be told.

    The first of the judges that finds the module `text` right is used.
    """
    printing = ("-print-after-all", "-print-module-scope", *print_filter_flags([function]), "-stop-after=finalize-isel")
    try:
        dumps = module_dumps(build.back_end.log(text, *build.start_flags, *printing), function)
    except NotRunnableError:
        return None
    changed = [i for i, dump in enumerate(dumps) if not i or dump.function != dumps[i - 1].function]
    for is_wrong in judges if dumps else ():
        judge = cache(partial(_judgement, is_wrong))
        if judge(text) is not Judgement.RIGHT or (last := judge(dumps[changed[-1]].module)) is Judgement.NOT_RUNNABLE:
            continue
        if last is Judgement.RIGHT:
            return None
        blame = first_wrong_step(changed, lambda index: judge(dumps[index].module))  # noqa: B023
        name = dumps[blame.index].name
        instance = sum(dump.name == name for dump in dumps[: blame.index + 1])
        return IrPass(name, instance, tuple(dumps[index].name for index in blame.suspects))
    return None


def _judgement(is_wrong: IsWrong, module: str) -> Judgement:
    with suppress(NotRunnableError):
        return Judgement.WRONG if is_wrong(module) else Judgement.RIGHT
    return Judgement.NOT_RUNNABLE
