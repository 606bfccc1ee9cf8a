"""Find the kind of a note in a workspace of format 1, which saved only its text. That format's texts never change."""

import re

from mirviz.timeline.notes import NoteKind

_BEGINNINGS = {
    "This dump (is cut short|has no closing line)": NoteKind.CUT_SHORT,
    "A dump for ": NoteKind.LOST_DUMP,
    "The log dumps only some passes": NoteKind.SPARSE_LOG,
    "The log does not name the passes": NoteKind.UNNAMED_PASSES,
    "This function went through all passes, but|The compiler failed later": NoteKind.FAILED_ELSEWHERE,
    "Copies are counted by the rule of LLVM 16": NoteKind.OLDER_COUNTS,
    r"(Run with|Each class hands out the \d+ registers that LLVM's) -stress-regalloc": NoteKind.STRESS_REGALLOC,
}


def kind_of_format_1_note(text: str) -> NoteKind:
    return next((kind for beginning, kind in _BEGINNINGS.items() if re.match(beginning, text)), NoteKind.REMARK)
