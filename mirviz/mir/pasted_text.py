"""Undo what mail programs, web pages, reviews and terminals do to MIR. Every line keeps its number."""

import re
from functools import lru_cache

from mirviz.errors import MirvizError
from mirviz.mir.fragments import quoted_code

LABEL_LINE = re.compile(r"^[ \t]*+bb\.\d.*:", re.MULTILINE)

_ESCAPE = re.compile(r"\x1b(?:\[[\d;]*+[A-Za-z]|[]_][^\x07\x1b\n]*+(?:\x07|\x1b\\))")
_ODD_SPACE = re.compile('"[^"\n]*"|([\xa0\u2000-\u200a\u202f\u3000])|([\xad\u200b-\u200f\u2060\ufeff])')
_FENCE = re.compile(r"^[ \t>]*+```.*", re.MULTILINE)
_BODY = re.compile(r"""^[ \t]*+['"]?(?:name|body)['"]?[ \t]*+:""", re.MULTILINE)
_ANY_CODE = re.compile(r"^[ \t>+]*+(?:bb\.\d.*:|body:|--- \|)", re.MULTILINE)
_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d{1,9})(?:,(\d{1,9}))? @@.*", re.MULTILINE)
_MARKED = re.compile(
    r"^(?![ \t]*+[#;])(.{1,300}?)(?<![\w.%])(?:(body:[ \t]*+\|)|bb\.\d++[^\n:]*+:[ \t]*+$)", re.MULTILINE
)
_DIFF_CONTEXT = 3


def cleaned_mir(text: str, file: str) -> str:
    """Leaves a file that is clean as it is."""
    text = plain_characters(text)
    if "@@ -" in text and _HUNK.search(text):
        text = _after_the_diff(text, file)
    if "```" in text and _FENCE.search(text):
        unlabelled = not _ANY_CODE.search(text)
        return "".join(_fenced(part, unlabelled and index % 2 == 1) for index, part in enumerate(_FENCE.split(text)))
    return _unmarked(text)


def plain_characters(text: str) -> str:
    """Without colours, and outside strings without a web page's odd spaces."""
    text = without_escapes(text)
    return (
        text
        if text.isascii()
        else _ODD_SPACE.sub(lambda found: " " if found[1] else "" if found[2] else found[0], text)
    )


def unfenced(program: str) -> str:
    """IR or C that begins with a Markdown fence, without the fences and the prose between them."""
    if not _FENCE.match(program.lstrip()):
        return program
    return "".join(part if index % 2 else "\n" * part.count("\n") for index, part in enumerate(_FENCE.split(program)))


def as_typed(program: str) -> str:
    """IR, an exercise or a graph, without the colours, odd spaces and fences of the page that it was copied from."""
    return unfenced(plain_characters(program))


def are_bare_blocks(text: str) -> bool:
    return not _BODY.search(text) and LABEL_LINE.search(text) is not None


def without_escapes(text: str) -> str:
    """Without a terminal's colours, and the time stamps that Buildkite hides in the same way."""
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def without_margin(text: str, margin: str) -> str:
    """`margin` is what stands before one of the lines, such as a time stamp. The first line is left as it is."""
    return _margin_form(re.sub(r"\d+", "0", margin)).sub("\n", text) if margin else text


@lru_cache(maxsize=64)
def _margin_form(margin: str) -> re.Pattern[str]:
    """Time stamps come in many forms, but within one text only their numbers, months and padding vary."""
    words = margin.rstrip()
    forms = {"0": r" *+\d++", " ": " *+"}
    pieces = re.findall(r"[A-Za-z]+| +|.", words)
    form = "".join(forms.get(piece[0], r"[^\W\d]++" if piece.isalpha() else re.escape(piece)) for piece in pieces)
    return re.compile(rf"\n{form}(?:{re.escape(margin[len(words) :])}|[ \t]*(?=\n))")


def _unmarked(text: str) -> str:
    """Without the quote marks, stamps or line numbers before each line."""
    if "\nbody:" in text or not (first := _MARKED.search(text)):
        return text
    marks = first[1] if first[2] else first[1].rstrip()
    if marks.strip() not in ("", "+"):
        return without_margin(f"\n{text}\n", marks)[1:-1]
    lines = text.split("\n")
    if any(line[:1] == "+" for line in lines) and all(line[:1] in "+- " for line in lines):
        return "\n".join(map(_new_side, lines))
    return without_margin(f"\n{text}\n", marks)[1:-1] if marks.strip() else text


def _new_side(line: str) -> str:
    return "#" if line[:1] == "-" else line[1:]


def _fenced(part: str, alone: bool) -> str:
    """Prose goes. The part's first line is what is left of its fence's.

    `alone` says that it is between fences and that no part has a label, so that instructions are the code.
    """
    if not _ANY_CODE.search(part):
        code = quoted_code(part) if alone else None
        return code or "\n" * part.count("\n")
    part = _unmarked(part)
    return f"body: |{part}" if part[:1] == "\n" and are_bare_blocks(part) else part


def _after_the_diff(text: str, file: str) -> str:
    """The new side of the .mir file in a unified diff, if the diff shows all of it."""
    lines = text.split("\n")
    kept, wanted = [""] * len(lines), True
    for row, line in enumerate(lines):
        if line.startswith("+++ "):
            wanted = ".mir" in line.lower()
        elif wanted and (hunk := _HUNK.match(line)):
            end, left = row + 1, int(hunk[2] or 1)
            while left and end < len(lines) and not _HUNK.match(lines[end]):
                left -= lines[end][:1] not in ("-", "\\")
                kept[end] = "" if lines[end][:1] == "\\" else _new_side(lines[end])
                end += 1
            last = lines[max(end - _DIFF_CONTEXT, row) : end]
            if left or int(hunk[1]) > 1 or (all(each[:1] in " " for each in last) and last[-1].strip() != "..."):
                message = "this diff shows only parts of the file; apply it, and open the file itself"
                raise MirvizError(message, file, row + 1, 1, line)
    return "\n".join(kept)
