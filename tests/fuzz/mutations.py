"""Changes to text that keep most of it readable, so that a fuzzer gets past the reader and into the passes."""

import json
import re

_TOKEN = re.compile(rb"[%$]?[\w.-]+|[^\s\w]")
_NUMBERS = (0, 1, 2, 3, 7, -1, 64, 2**31, 2**32, 2**64, 999_999_999, 10**30)
_WORDS = (
    *b"PHI COPY BUNDLE IMPLICIT_DEF INSERT_SUBREG REG_SEQUENCE SUBREG_TO_REG DBG_VALUE INLINEASM KILL _ $noreg".split(),
    *b'%0 %1 %1.sub_32 %bb.0 %bb.1 %stack.0 %jump-table.0 $w0 $eax { } ( ) [ ] , = :: ; " ` /* --- ... * &a'.split(),
    *(word + b" " for word in b"undef dead killed implicit implicit-def def early-clobber internal".split()),
    *("\x1b]0;x\x07", "\xa0", "\u2028", "\u0663", "\xb2", "\0", "\x85", "<b>&"),
    b"\xe9",
    b"9" * 5000,
    b"(tied-def 0)",
    b"(tied-def 99)",
)
_VALUES = (*_NUMBERS, None, True, "", "%0", "$w0", "x", 0.5, 1e308, [], {}, [0], [[]], "\x1b[2J")


def mutated_text(data, random):
    lines = data.split(b"\n")
    # A log's changes must fall near each other to meet in one dump.
    centre = random.randrange(len(lines))
    for _ in range(random.choice((1, 1, 2, 3, 6))):
        row, other = (min(max(centre + random.randint(-12, 12), 0), len(lines) - 1) for _ in range(2))
        kind = random.randrange(12)
        if kind == 0 and len(lines) > 1:
            del lines[row]
        elif kind == 1:
            lines.insert(row, lines[other])
        elif kind == 2:
            lines[row], lines[other] = lines[other], lines[row]
        elif kind == 3:
            lines[row] = lines[row][: random.randint(0, len(lines[row]))]
        else:
            lines[row] = _mutated_line(
                lines[row], _TOKEN.findall(b" ".join(lines[max(row - 20, 0) : row + 20])), random
            )
    return b"\n".join(lines)


def _mutated_line(line, nearby, random):
    tokens = list(_TOKEN.finditer(line))
    if not tokens:
        return line
    token = random.choice(tokens)
    word = random.choice(_WORDS)
    word = word.encode() if isinstance(word, str) else word
    alike = [other for other in nearby if other[:1] == token[0][:1] or (other[:1] + token[0][:1]).isupper()]
    new = random.choice(
        (
            *(random.choice(alike or [word]) for _ in range(4)),
            re.sub(rb"\d+", b"%d" % random.choice(_NUMBERS), token[0]),
            word,
            word + token[0],
            token[0] + word,
            b"",
        )
    )
    if random.random() < 0.1:  # drop or add operands
        return line.rsplit(b",", random.randint(1, 3))[0] if random.random() < 0.7 else line + b", " + new
    return line[: token.start()] + new + line[token.end() :]


def mutated_json(data, random):
    value = json.loads(data)
    for _ in range(random.choice((1, 1, 2, 4))):
        holder, key, item = None, None, value
        while isinstance(item, list | dict) and item and (holder is None or random.random() < 0.93):
            holder, key = item, random.choice(list(item) if isinstance(item, dict) else range(len(item)))
            item = holder[key]
        if holder is None:
            break
        if (chance := random.random()) < 0.15:
            del holder[key]
        elif chance < 0.3 and isinstance(holder, list):
            holder.insert(key, random.choice(holder))
        elif chance < 0.8 and isinstance(item, str):
            holder[key] = mutated_text(item.encode(errors="replace"), random).decode(errors="replace")
        elif chance < 0.8 and isinstance(item, int):
            holder[key] = random.choice((item + 1, item - 1, item * 2, random.randrange(30), random.choice(_NUMBERS)))
        else:
            holder[key] = json.loads(json.dumps(random.choice(_VALUES)))
    return json.dumps(value).encode()
