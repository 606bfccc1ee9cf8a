"""Find the first wrong step by bisection, given a judge of single steps.

The last step is known to be wrong. A step that the judge cannot run is passed over, and becomes a suspect if it lies
between the last right step and the first wrong one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mirviz.execute.outcome import Judgement

#: Judges the step with this index.
Judge = Callable[[int], Judgement]


@dataclass(frozen=True, slots=True)
class Blame:
    #: The first step that is shown to be wrong.
    index: int
    #: The steps just before it that could not be judged. The fault may lie in any of them.
    suspects: tuple[int, ...] = ()
    #: The last step that is shown to be right, if any is.
    last_right: int | None = None


def first_wrong_step(indexes: Sequence[int], judge: Judge, second_opinions: Sequence[Judge] = ()) -> Blame:
    """Search the steps with these ascending indexes. The last one is taken as wrong without being judged.

    To be run, a step must be finished by later passes, and the fault may lie in one of those. Each second opinion
    finishes steps in another way. If it finds the blamed step right, the search goes on with it as the judge.
    """
    blame, others = _bisect(indexes, judge, None), list(second_opinions)
    while blame.index != indexes[-1]:
        dissenter = next((other for other in others if other(blame.index) is Judgement.RIGHT), None)
        if dissenter is None:
            break
        others.remove(dissenter)
        blame = _bisect([index for index in indexes if index > blame.index], dissenter, blame.index)
    return blame


def _bisect(indexes: Sequence[int], judge: Judge, right: int | None) -> Blame:
    *unjudged, wrong = indexes
    skipped = []
    while unjudged:
        index = unjudged.pop(len(unjudged) // 2)
        judgement = judge(index)
        if judgement is Judgement.RIGHT:
            right, unjudged = index, [each for each in unjudged if each > index]
        elif judgement is Judgement.WRONG:
            wrong, unjudged = index, [each for each in unjudged if each < index]
        else:
            skipped.append(index)
    return Blame(wrong, tuple(sorted(i for i in skipped if i < wrong and (right is None or i > right))), right)
