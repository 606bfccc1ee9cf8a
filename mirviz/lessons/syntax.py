"""Split a lesson's text into its title and pages, each with its settings and its caption.

# Spilling
> file four-at-once.mir
> registers 3
No node is safe to push.
---
> registers 4
With one more, all is well.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.mir.pasted_text import plain_characters
from mirviz.wording import listed

MOST_PAGES = 100
FENCE = "```"
#: Opens code that belongs to the caption, and is only shown.
_LISTING = f"{FENCE}python"
#: What a page does not say stays as it was, except for these.
_FOR_ONE_PAGE = ("select", "decision", "run", "ask", "marks")
_OF_THE_RUN = ("passes", "registers", "preserved", "rich", "textbook")
_OF_THE_VIEW = ("step", "overlays", "panels", "layout", "solution", "hints")
_WORDS = ("file", "function", *_OF_THE_RUN, *_OF_THE_VIEW, *_FOR_ONE_PAGE)
_ITEM = re.compile(r"\s*(?:[-*]|\d{1,2}\.) +\S")
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


class _Setting(NamedTuple):
    value: str
    line: int


@dataclass
class PageText:
    """A page as it is written, with the settings that it inherits. A wrong setting is an error at its line."""

    file: str
    lines: Sequence[str]
    #: Where the page begins.
    line: int
    settings: dict[str, _Setting] = field(default_factory=dict)
    caption: list[str] = field(default_factory=list)

    @contextmanager
    def located(self, word: str) -> Iterator[str]:
        """Give a setting's value, or an empty string, and locate any error at its line."""
        value, line = self.settings.get(word, ("", self.line))
        try:
            yield value
        except MirvizError as error:
            if error.line and word == FENCE and error.file != self.file:
                raise MirvizError(error.message, self.file, line + error.line, error.column) from error
            if error.line:
                raise
            text = self.lines[min(line, len(self.lines)) - 1]
            message = f"{value} {error.message}" if word == "file" and error.file else error.message
            raise MirvizError(message, self.file, line, max(text.rfind(value), 0) * bool(value) + 1, text) from error

    def number(self, word: str, least: int, most: int) -> int | None:
        with self.located(word) as value:
            if word not in self.settings or value == "default":
                return None
            if not re.fullmatch(r"[0-9]{1,3}", value) or not least <= int(value) <= most:
                raise MirvizError(f"write a number from {least} to {most}, or 'default'")
            return int(value)

    def choice(self, word: str, known: Collection[str] | None) -> str | None:
        """Return a setting that is one of `known`, or any if that is None."""
        with self.located(word) as value:
            if word in self.settings and known is not None and value not in known:
                raise MirvizError(f"{word} takes {listed(known, 40, 'or')}")
            return value or None

    def switch(self, word: str) -> bool | None:
        return _SWITCHES.get(self.choice(word, _SWITCHES) or "")

    def names(self, word: str, known: Collection[str] | None, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        """Return a setting that lists some of `known`, or any names if that is None."""
        with self.located(word) as value:
            if word not in self.settings:
                return default
            names = tuple(name.strip() for name in value.split(",") if value != "none")
            if known is not None and (len(names) > 40 or not set(names) <= set(known)):
                raise MirvizError(f"{word} takes {listed(known, 40, 'or')}, with commas between them")
            return names

    def refuse_settings_of_the_run(self) -> None:
        """Raise an error if this very page says how its code is to be run."""
        for word in _OF_THE_RUN:
            if word in self.settings and self.settings[word].line >= self.line:
                with self.located(word):
                    raise MirvizError(f"a recorded run is shown as it was made, so '{word}' cannot change it")


def split_lesson(text: str, file: str) -> tuple[str, list[PageText]]:
    """Return a lesson's title and pages."""
    lines = plain_characters(text).split("\n")
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if not (title := re.fullmatch(r"# +(\S.{0,99})", lines[start].strip())):
        raise MirvizError("a lesson begins with a title of up to 100 characters, as in '# Spilling'", file, start + 1)
    pages, inherited = _pages(lines, start + 1, file), dict[str, _Setting]()
    for page in pages:
        ended = (*_FOR_ONE_PAGE, *(("file", FENCE, "function") if page.settings.keys() & {"file", FENCE} else ()))
        page.settings = inherited = {
            word: each for word, each in inherited.items() if word not in ended
        } | page.settings
    return title[1], pages


def _pages(lines: Sequence[str], start: int, file: str) -> list[PageText]:
    pages = [PageText(file, lines, start + 1)]
    numbered = iter(enumerate(lines[start:], start + 1))
    for number, line in numbered:
        if line.strip() == "---":
            pages.append(PageText(file, lines, number))
        elif line.startswith(FENCE):
            end = next((later for later, text in numbered if text.startswith(FENCE)), None)
            if end is None:
                raise MirvizError(f"this code is never closed; end it with {FENCE}", file, number, 1)
            if line.strip() == _LISTING:
                pages[-1].caption += lines[number - 1 : end]
            else:
                code = textwrap.dedent("\n".join(lines[number : end - 1]))
                pages[-1].settings[FENCE] = _Setting(code + "\n", number)
        elif line.startswith(">"):
            word, value = (*line[1:].split(maxsplit=1), "", "")[:2]
            if word not in _WORDS:
                message = f"'{word}' sets nothing; choose from {', '.join(_WORDS)}"
                raise MirvizError(message, file, number, line.find(word) + 1, line)
            if word == "ask" and word in pages[-1].settings:
                raise MirvizError("a page asks one question; start another with ---", file, number, 1, line)
            pages[-1].settings[word] = _Setting(value.strip(), number)
        else:
            pages[-1].caption.append(line)
        if len(pages) > MOST_PAGES:
            raise MirvizError(f"a lesson has at most {MOST_PAGES} pages; split this one", file, number, 1)
    return [page for page in pages if page.settings or "".join(page.caption).strip()] or pages[:1]


def with_wrapped_lines_joined(text: str) -> str:
    """Put each paragraph and item on one line, so that a sentence which wraps before `- b` starts no list."""
    lines, is_listing = [""], False
    for line in text.split("\n"):
        last, is_item = lines[-1], _ITEM.match(line)
        continues_list = is_item and (last.endswith(":") or _ITEM.match(last))
        if is_listing or line.startswith(FENCE):
            lines.append(line.rstrip())
            is_listing ^= line.startswith(FENCE)
        elif not last or not line.strip() or continues_list or last.startswith(("|", "#", FENCE)):
            lines.append(line.rstrip() if is_item and last else line.strip())
        else:
            lines[-1] += f" {line.strip()}"
    return "\n".join(lines).strip()
