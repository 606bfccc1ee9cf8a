"""Ask llc's verifier about the functions of a .mir file. It runs whenever llc reads one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirviz.errors import MirvizError
from mirviz.llvm.logs.log import Log
from mirviz.llvm.run.replay import Replay
from mirviz.mir import Function, Problem
from mirviz.timeline.step import INPUT, PassOrigin, Step

_MOST_BLOCKS = 10_000


class Verifier(Replay):
    def complaints(self, functions: Sequence[Function]) -> Iterator[tuple[str, tuple[Problem, ...] | str]]:
        """For each function that does not pass, its problems or why it was not verified.

        llc stops at the first broken function, so it runs again for those after it.
        """
        waiting = [function for function in functions if len(function.blocks) <= _MOST_BLOCKS]
        too_large = f"LLVM's verifier did not run, since it needs gigabytes for over {_MOST_BLOCKS:,} blocks."
        yield from ((function.name, too_large) for function in functions if len(function.blocks) > _MOST_BLOCKS)
        while waiting:
            llc = replace(self.llc, data=self.text(waiting).encode())
            with llc.run(["-run-pass=none"]) as run:
                run.wait()
            if not run.log and (run.failed or not run.output):
                raise MirvizError(f"{llc.tool.path} printed nothing, so it is not a working llc", llc.file)
            if not run.failed:
                return
            failure = Log(run.log).failure
            named = failure.function if failure and failure.complaints else None
            broken = next((function for function in waiting if function.name == named), None)
            if broken is None:
                reason = f"LLVM's verifier did not run, since llc cannot read the file: {run.message.splitlines()[-1]}"
                yield from ((function.name, reason) for function in waiting)
                return
            yield broken.name, self._failed(run, Step(INPUT, broken), INPUT, PassOrigin(), refused=True).problems
            del waiting[: waiting.index(broken) + 1]
