"""Generated three-address programs, with a slow and obvious reading of them that shares no code with mirviz."""

import random
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    defs: tuple = ()
    uses: tuple = ()
    depth: int = 0
    is_move: bool = False
    is_call: bool = False
    label: str = ""
    target: str = ""


def generate(seed, registers=0):
    """Return lines with nested loops, branches, moves and calls. With `registers`, it names r1 to that."""
    rng, lines = random.Random(seed), []
    names = list("abcdefg"[: rng.randint(3, 7)])
    fixed = [f"r{number + 1}" for number in range(registers)]

    def statements(depth, nesting):
        for _ in range(rng.randint(2, 5)):
            x, y, z = (rng.choice(names) for _ in range(3))
            kind, label = rng.random(), f"L{len(lines)}"
            if kind < 0.3 and x != y:
                lines.append(Line(f"{x} = {y}", (x,), (y,), depth, True))
            elif kind < 0.36:
                lines.append(Line(f"{x} = f({y})", (x,), (y,), depth, is_call=True))
            elif kind < 0.48 and nesting < 2:
                counter = f"i{len(lines)}"
                lines.append(Line(f"{counter} = 2", (counter,), (), depth))
                lines.append(Line(f"{counter} = {counter} - 1", (counter,), (counter,), depth + 1, label=label))
                statements(depth + 1, nesting + 1)
                lines.append(Line(f"if {counter} > 0 goto {label}", (), (counter,), depth + 1, target=label))
            elif kind < 0.56 and nesting < 2:
                lines.append(Line(f"if {y} < {z} goto {label}", (), (y, z), depth, target=label))
                statements(depth, nesting + 1)
                lines.append(Line(f"{x} = 7", (x,), (), depth, label=label))
            else:
                lines.append(Line(f"{x} = {y} {rng.choice('+-^')} {z}", (x,), (y, z), depth))

    for register in fixed:
        name = rng.choice(names)
        lines.append(Line(f"{name} = {register}", (name,), (register,), is_move=True))
    statements(0, 0)
    statements(0, 0)
    results = fixed[:2] or rng.sample(names, 2)
    for register in fixed[:2]:
        name = rng.choice(names)
        lines.append(Line(f"{register} = {name}", (register,), (name,), is_move=True))
    return [*lines, Line(f"return {', '.join(results)}", (), tuple(results))]


def source(lines):
    """Return the text, with the parameters listed in alphabetical order."""
    code = (f"{line.label}: {line.text}" if line.label else line.text for line in lines)
    return "\n".join((f"p({', '.join(parameters(lines))}):", *code, ""))


def parameters(lines):
    return sorted(live_sets(lines)[0][0])


def live_sets(lines):
    """Return what is live into and out of each line."""
    labels = {line.label: index for index, line in enumerate(lines)}
    live_in, live_out = [set() for _ in lines], [set() for _ in lines]
    for _ in range(12):
        for index, line in reversed(list(enumerate(lines))):
            following = [index + 1] * (index + 1 < len(lines)) + [labels[line.target]] * bool(line.target)
            live_out[index] = set().union(*(live_in[each] for each in following))
            live_in[index] = {*line.uses, *(live_out[index] - set(line.defs))}
    return live_in, live_out


def evaluate(lines, args):
    """Run the lines as Python."""
    values = dict(zip(parameters(lines), args, strict=True))
    labels, index = {line.label: index for index, line in enumerate(lines)}, 0
    while not (line := lines[index]).text.startswith("return"):
        index += 1
        if not line.target:
            exec(line.text.replace(" f(", " ("), {}, values)
        elif eval(line.text[3 : line.text.index(" goto")], {}, values):
            index = labels[line.target]
    return [values[name] for name in line.uses]
