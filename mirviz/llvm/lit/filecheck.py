"""Read FileCheck's diagnostics: which CHECK line failed, at which line of the output, and in which function."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mirviz.llvm.names import defined_functions

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (error|note|remark|warning): (.*)\n(.*)", re.M)
_FUNCTION_START = re.compile(
    r"-- Begin function (.*)|^name: +'?(.*?)'?$|^# Machine code for function (.*?):"
    r"|^\"?[^\s:]+:\s+(?:#+|//|;|@) @\"?([^\"\s]+)"
)
_LABEL = re.compile(r"^\"?([A-Za-z_][\w.$]*)\"?:\s*(?:$|#|//|;|@)")
_LOCAL_LABEL = re.compile(r"L(?:BB|tmp|func_|loh|CPI|JTI|exception)|l[A-Z]")
#: FileCheck's notes on its input, by how exactly they point at the line that is at fault.
_NOTES = ("non-matching line after", "found here", "match was here", "possible intended match", "scanning from here")


@dataclass(frozen=True)
class FailedCheck:
    """One directive that FileCheck found to fail."""

    #: The directive's line in the test, from 1. None for a pattern of `--implicit-check-not`.
    check_line: int | None
    check_text: str
    #: FileCheck's own words.
    message: str
    #: The line of the output that stands where the directive should have matched, or that it forbids; from 1.
    output_line: int | None
    output_text: str
    function: str | None


def failed_checks(errors: str, output: str, test: str) -> list[FailedCheck]:
    lines = output.split("\n")
    groups: list[list[re.Match[str]]] = []
    for diagnostic in _DIAGNOSTIC.finditer(errors):
        if diagnostic[4] != "note":
            groups.append([diagnostic])
        elif groups:
            groups[-1].append(diagnostic)
    test_lines, functions = test.split("\n"), functions_by_line(lines)
    return [_failed_check(group, lines, test_lines, functions) for group in groups if group[0][4] == "error"]


def functions_by_line(lines: Sequence[str]) -> list[str | None]:
    """Return the function that each line of assembly, MIR or dumps belongs to."""
    starts = [found and next(filter(None, found.groups()), None) for found in map(_FUNCTION_START.search, lines)]
    if not any(starts):  # assembly without comments
        starts = [None if _LOCAL_LABEL.match(line) else (found := _LABEL.match(line)) and found[1] for line in lines]
    functions: list[str | None] = []
    for name in starts:
        functions.append(name or (functions[-1] if functions else None))
    return functions


def _failed_check(
    group: Sequence[re.Match[str]], lines: Sequence[str], test: Sequence[str], functions: Sequence[str | None]
) -> FailedCheck:
    error = group[0]
    directive, written = error[5].partition(":")[0], error[6].strip()
    check_line = None if error[1] == "command line" else _line_in_test(int(error[2]), written, test)
    if directive.endswith("-LABEL"):
        # The search starts in the function before, so only the label tells which one is meant.
        named = [name for name in filter(None, dict.fromkeys(functions)) if _mentions(written, name)]
        function = max(named, key=len, default=None)
        index = functions.index(function) if function else None
    else:
        index = _line_at_fault(group[1:], lines, directive.endswith(("-NEXT", "-EMPTY")))
        function = None if index is None else functions[index]
        # With no CHECK-LABEL, the search may have stopped in an earlier function than the one that holds the CHECK.
        if (
            not directive.endswith("-NOT")
            and (home := _enclosing_function(test, check_line))
            and home != function
            and home in functions
        ):
            function, index = home, functions.index(home)
    output_line, output_text = (None, "") if index is None else (index + 1, lines[index])
    return FailedCheck(check_line, written, error[5], output_line, output_text, function)


def _enclosing_function(test: Sequence[str], line: int | None) -> str | None:
    """Return the function of IR whose body holds a line of the test."""
    edges = (text for text in reversed(test[: line or 0]) if text.lstrip().startswith(("define ", "}")))
    return next(iter(defined_functions(next(edges, ""))), None)


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w.$])_?{re.escape(name)}(?![\w.$])", text) is not None


def _line_in_test(number: int, written: str, test: Sequence[str]) -> int:
    """A part that `split-file` cut out counts its lines from its own start."""
    starts = [0, *(index + 1 for index, line in enumerate(test) if re.match(r"(?:.|//)--- ", line))]
    lines = (start + number for start in starts if start + number <= len(test))
    return next((line for line in lines if test[line - 1].split() == written.split()), number)


def _line_at_fault(notes: Sequence[re.Match[str]], lines: Sequence[str], wants_next_line: bool) -> int | None:
    for kind in _NOTES:
        for note in (note for note in notes if kind in note[5] and note[1] != "command line"):
            index = int(note[2]) - 1
            if kind == "possible intended match" and wants_next_line:
                continue
            # The search starts where the last match ended, which is on the line before.
            if kind == "scanning from here" and note[6][: int(note[3]) - 1].strip():
                index += 1
            return min(index, len(lines) - 1)
    return None
