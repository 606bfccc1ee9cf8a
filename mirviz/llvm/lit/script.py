"""Read a test's directives: its RUN: lines with their continuations, DEFINE: and `%if`, and when lit would skip it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.shell import ShellCommand, ShellPipeline, parse_pipelines

_DIRECTIVE = re.compile(r"(RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.(?=[ \t\r]*+$))(.*)", re.M)
_DEFINITION = re.compile(r"(%\{[\w:-]+\})\s*=\s*(.*)")
_CONDITIONAL = re.compile(r"%%|%if ([^%]*+)%\{|%\}(\s*+%else\s*+%\{)?")
_MOST_CHARACTERS = 100_000
_MOST_CHARACTERS_IN_ALL = 2_000_000
_MOST_DEFINITIONS = 200
_MOST_NESTING = 50


@dataclass(frozen=True)
class RunDirective:
    """One RUN: line, with the lines that continue it."""

    #: Counted from 1, as `--run` does.
    number: int
    #: Where it starts in the test.
    line: int
    #: With the test's own definitions filled in.
    text: str

    def pipelines(self, features: Features) -> list[ShellPipeline]:
        if len(self.text) > _MOST_CHARACTERS:
            raise MirvizError(f"a RUN: line has at most {_MOST_CHARACTERS:,} characters", line=self.line)
        return parse_pipelines(_chosen_branches(self.text, features))

    def commands(self, features: Features) -> list[ShellCommand]:
        return [command for pipeline in self.pipelines(features) for command in pipeline.commands]


class _Directive(NamedTuple):
    keyword: str
    line: int
    text: str


def run_directives(test: str) -> list[RunDirective]:
    found: list[RunDirective] = []
    definitions, total = dict[str, str](), 0
    for keyword, line, text in _directives(test):
        if keyword == "RUN:":
            # As in lit, a definition may use those before it.
            for name, value in reversed(definitions.items()):
                if text.count(name) * len(value) + len(text) <= _MOST_CHARACTERS:
                    text = text.replace(name, value)
            found.append(RunDirective(len(found) + 1, line, text))
            if (total := total + len(text)) > _MOST_CHARACTERS_IN_ALL:
                raise MirvizError(f"RUN: lines may have {_MOST_CHARACTERS_IN_ALL:,} characters in all", line=line)
        elif keyword.endswith("DEFINE:") and (definition := _DEFINITION.fullmatch(text)):
            definitions[definition[1]] = definition[2]
            if len(definitions) > _MOST_DEFINITIONS:
                raise MirvizError(f"a test may have at most {_MOST_DEFINITIONS} DEFINE: names", line=line)
    return found


def numbered_directive(test: str, number: int) -> RunDirective:
    found = run_directives(test)
    if not 1 <= number <= len(found):
        raise MirvizError(f"there is no RUN: line {number}; this file has {len(found) or 'none'}")
    return found[number - 1]


def expectation_notes(test: str, features: Features) -> Iterator[str]:
    """Say why lit would skip this test with this llc, or expect it to fail."""
    for keyword, _, text in _directives(test):
        for condition in filter(None, map(str.strip, text.split(","))):
            with suppress(MirvizError):
                if keyword == "REQUIRES:" and not features.hold(condition):
                    yield f"lit would skip this test: it requires {condition}, which this llc lacks."
                elif keyword == "UNSUPPORTED:" and features.hold(condition):
                    yield f"lit would skip this test: it is unsupported with {condition}."
                elif keyword == "XFAIL:" and features.hold(condition):
                    yield f"This test is expected to fail (XFAIL: {condition})."


def _directives(test: str) -> list[_Directive]:
    found: list[tuple[str, int, list[str]]] = []
    line, position, is_open = 1, 0, False
    for match in _DIRECTIVE.finditer(test):
        line, position = line + test.count("\n", position, match.start()), match.start()
        if match[1] == "END.":
            break
        text = _with_line_numbers(match[2].strip(), line)
        if not (is_open and found[-1][0] == match[1]):
            found.append((match[1], line, []))
        found[-1][2].append(text.removesuffix("\\"))
        is_open = text.endswith("\\")
    return [_Directive(keyword, line, " ".join(pieces).strip()) for keyword, line, pieces in found]


def _with_line_numbers(text: str, line: int) -> str:
    return re.sub(r"%\(line(?: *([+-]) *(\d{1,9}))?\)", lambda m: str(line + int((m[1] or "") + (m[2] or "0"))), text)


def _chosen_branches(text: str, features: Features) -> str:
    """Replace each `%if CONDITION %{ A %} %else %{ B %}` by A or B."""
    kept, position = [], 0
    taken: list[bool] = []
    for match in _CONDITIONAL.finditer(text):
        if match[0] == "%%" or (match[1] is None and not taken):
            continue
        if all(taken):
            kept.append(text[position : match.start()])
        position = match.end()
        if len(taken) > _MOST_NESTING:
            raise MirvizError(f"%if is nested more than {_MOST_NESTING} deep")
        if match[1] is not None:
            taken.append(all(taken) and features.hold(match[1].strip()))
        elif match[2]:
            taken[-1] = not taken[-1]
        else:
            taken.pop()
    if taken:
        raise MirvizError("an %if has no closing %}")
    return "".join(kept) + text[position:]
