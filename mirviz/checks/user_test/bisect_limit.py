"""Find the first optional pass that makes a test fail, with LLVM's `-opt-bisect-limit`.

It cannot see mandatory passes or most new ones, and each try compiles all again. But it also covers the passes on the
IR, and it needs no .mir file, which leaves out some of a function, such as its landing pads.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from mirviz.checks.behaviour.builds import PipelineBuild
from mirviz.checks.behaviour.search import first_wrong_step
from mirviz.checks.user_test.command import CommandResult
from mirviz.checks.user_test.functions import judgement_of
from mirviz.execute.compilers import BackEnd
from mirviz.execute.outcome import Judgement, NotRunnableError
from mirviz.llvm import catalog

_PASS_RUN = re.compile(r"^BISECT: running pass \((\d+)\) (.*?) on (?:function \((.*)\)|.*)$", re.MULTILINE)


class PassRun(NamedTuple):
    name: str
    #: Empty for a pass over the whole module.
    function: str
    #: Which of that function's optional runs of the pass it is, from 1.
    instance: int


def first_failing_pass(
    build: PipelineBuild, back_end: BackEnd, text: str, test: Callable[[bytes], CommandResult]
) -> PassRun | None:
    """Return None if the test also fails with no optional pass. It must fail with all of them."""
    listed = _PASS_RUN.findall(back_end.log(text, *build.start_flags, "-opt-bisect-limit=-1"))

    def judge(limit: int) -> Judgement:
        try:
            return judgement_of(test(build.object_of(text, f"-opt-bisect-limit={limit}", back_end=back_end)))
        except NotRunnableError:
            return Judgement.NOT_RUNNABLE

    if not listed or judge(0) is not Judgement.RIGHT:
        return None
    number = first_wrong_step(range(1, len(listed) + 1), judge).index
    _, title, function = listed[number - 1]
    instance = sum(each[1:] == (title, function) for each in listed[:number])
    if not function and " on module " not in title:
        # A pass on a loop does not name its function, which is that of the pass before it.
        function = next((name for _, _, name in reversed(listed[:number]) if name), "")
    return PassRun(catalog.short_name(title) if " " in title else title, function, instance)
