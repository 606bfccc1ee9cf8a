"""Rank the suspicious changes of a timeline, for code that cannot be run. A hint is never a verdict.

Each step is compared with the one before. A change is suspicious if it is not part of its pass's job, as when a
scheduler changes an operand. Hints are ranked by their kind; a kind that one step shows many times is more likely that
pass's habit than a mistake, and comes last.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

from mirviz.checks.hints.changes import Changes, has_same_code
from mirviz.checks.hints.expected import EVERYTHING, expected_changes
from mirviz.checks.hints.hint import Hint, HintKind
from mirviz.checks.hints.instructions import (
    Finding,
    defined_twice,
    mismatched_restores,
    single_changes,
    unreplaced_removals,
)
from mirviz.checks.hints.memory_order import reordered_accesses
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name, step_label
from mirviz.wording import counted

__all__ = ["Hint", "HintKind", "ranked_hints"]

MOST_HINTS = 20
#: More hints than this of one kind in one step are a habit.
_MOST_UNUSUAL = 2
_RANK = {kind: rank for rank, kind in enumerate(HintKind)}


def ranked_hints(steps: Sequence[Step], is_known_pass: Callable[[str], bool]) -> tuple[Hint, ...]:
    """Return the most suspicious changes of real passes, the strongest first. The steps need no events."""
    ranked = []
    for index, (previous, step) in enumerate(pairwise(steps), 1):
        if not _is_comparable(previous, step):
            continue
        name = current_name(step.name)
        is_known = is_known_pass(name)
        findings = list(_findings(previous, step, expected_changes(name) if is_known else None))
        counts = Counter(kind for kind, _, _ in findings)
        for kind, at, text in findings:
            rank = (kind is HintKind.POSSIBLE_ALIAS, counts[kind] > _MOST_UNUSUAL, is_known, _RANK[kind])
            ranked.append((rank, index, at, kind, text))
    best = sorted(ranked)[:MOST_HINTS]
    return tuple(Hint(index, step_label(steps, index), at, kind, text) for _, index, at, kind, text in best)


def _is_comparable(previous: Step, step: Step) -> bool:
    """Return whether both dumps are whole, and all that differs between them is the doing of one real pass."""
    before, after = previous.function, step.function
    if step.origin is None or before is after or not (before.blocks and after.blocks) or before.is_ir:
        return False
    if previous.notes_of(NoteKind.CUT_SHORT) or step.notes_of(NoteKind.CUT_SHORT):
        return False
    if step.name.startswith("before-") or step.notes_of(NoteKind.LOST_DUMP, NoteKind.UNNAMED_PASSES):
        return False
    return not step.notes_of(NoteKind.SPARSE_LOG) or previous.name == f"before-{step.name}"


def _findings(previous: Step, step: Step, expected: frozenset[HintKind] | None) -> Iterator[Finding]:
    """`expected` is None for a pass that mirviz does not know."""
    if expected == EVERYTHING or has_same_code(previous.function, step.function):
        return
    changes, usual = Changes(previous.function, step.function), expected or frozenset()
    again = () if HintKind.DEFINED_TWICE in usual else defined_twice(changes)
    possible = chain(again, single_changes(changes), unreplaced_removals(changes), mismatched_restores(changes))
    found = [each for each in possible if each[0] not in usual]
    reordered = list(reordered_accesses(changes, is_scheduling=HintKind.MEMORY_ORDER in usual))
    found += (each for each in reordered if each[0] is not HintKind.POSSIBLE_ALIAS)
    if weak := [each for each in reordered if each[0] is HintKind.POSSIBLE_ALIAS]:  # one stands for all of the step's
        kind, at, text = weak[0]
        found.append((kind, at, text + f"; the step has {counted(len(weak), 'such pair')}" * (len(weak) > 1)))
    yield from found
    if expected is None and not found:
        touched = [*(new for _, new in changes.changed), *changes.added]
        moved = (new for old, new in changes.kept if old.at != new.at)
        if first := next(chain(touched, moved), None):
            count = len(touched) + len(changes.removed)
            did = f"added, removed or changed {counted(count, 'instruction')}" if count else "moved code"
            yield HintKind.UNKNOWN_PASS, first.at, f"mirviz does not know this pass, which {did}"
