"""A textbook machine that runs code before and after allocation, and random programs for it.

Branches follow a fixed sequence of coin tosses, so every program ends, and takes the same path however it is compiled.
"""

import random

from hypothesis import strategies as st

from mirviz.mir import OperandKind

_BRANCHES = 40


def execute(function, survivors=frozenset()):
    """What the program shows of its values. Reading a register that holds nothing is an error."""
    coins, shown, held = random.Random(1), [], {}
    following = dict(zip(function.by_number, function.blocks[1:], strict=False))
    block, previous, tosses = function.blocks[0], None, 0
    while tosses < _BRANCHES:
        phis = [line for line in block.instructions if line.is_phi]
        held |= {phi.operands[0].name: held[v.name] for phi in phis for v, source in phi.arms if source == previous}
        onward = following.get(block.number)
        for line in block.instructions[len(phis) :]:
            results = [operand.name for operand in line.defs]
            for result in line.defs:
                if "early-clobber" in result.flags:
                    held.pop(result.name, None)
            inputs = [held[operand.name] for operand in line.uses]
            assert all(function.has_virtual_registers or u.tied_to is None or u.name == results[0] for u in line.uses)
            slots, labels = line.of_kind(OperandKind.STACK), line.of_kind(OperandKind.BLOCK)
            if line.opcode == "COPY":
                held[results[0]] = inputs[0]
            elif line.opcode == "SWAP":
                held |= zip(results, inputs, strict=True)
            elif line.opcode == "SPILL":
                held[slots[0].name] = inputs[0]
            elif line.opcode == "RELOAD":
                held[results[0]] = held[slots[0].name]
            elif line.opcode == "JMP":
                onward = function.by_number[labels[0].number]
            else:
                shown.append((line.opcode, *inputs))
                if line.opcode == "RET":
                    return shown
                if line.opcode == "CALL":
                    held = {name: value for name, value in held.items() if name[0] == "%" or name in survivors}
                held |= {name: (len(shown), index) for index, name in enumerate(results)}
                tosses += bool(labels)
                if labels and coins.random() < 0.5:
                    onward = function.by_number[labels[0].number]
                    break
        block, previous = onward, block.number
    return shown


_FORMS = (
    "{new} = ADD {a}, {b}",
    "{new} = SUB {a}(tied-def 0), {b}",
    "early-clobber {new} = MUL {a}, {b}",
    "{new} = COPY {a}",
    "{new} = CALL @f, {a}",
    "OUT {a}",
    "swap",
    "alias",
)


@st.composite
def programs(draw):
    """SSA form with a PHI for every variable in every block. Swaps and aliases are renamings, as after copy folding."""
    count, variables = draw(st.integers(2, 6)), range(draw(st.integers(2, 7)))
    variable = st.sampled_from(variables)
    bodies, leaving, successors = [], [], []
    for number in range(count):
        names = [f"%v{number}x{index}" for index in variables]
        lines = [] if number else [f"{name} = INPUT" for name in names]
        for position, (form, a, b, to) in enumerate(
            draw(st.lists(st.tuples(st.sampled_from(_FORMS), variable, variable, variable), max_size=6))
        ):
            if form == "swap":
                names[a], names[b] = names[b], names[a]
            elif form == "alias":
                names[a] = names[b]
            else:
                lines.append(form.format(new=f"%t{number}x{position}", a=names[a], b=names[b]))
                names[to] = f"%t{number}x{position}" if "new" in form else names[to]
        if number == count - 1:
            lines += [*(f"OUT {name}" for name in names), f"OUT %v{draw(st.sampled_from([0, number]))}x0", "RET"]
            successors.append(set())
        else:
            target, jumps = draw(st.integers(1, count - 1)), draw(st.booleans())
            lines += [f"BR_IF {names[draw(variable)]}, %bb.{target}"] + [f"JMP %bb.{number + 1}"] * jumps
            successors.append({target, number + 1})
        bodies.append(lines)
        leaving.append(names)
    text = []
    for number, lines in enumerate(bodies):
        sources = [source for source in range(count) if number in successors[source]]
        arms = (", ".join(f"{leaving[source][index]}, %bb.{source}" for source in sources) for index in variables)
        phis = [f"%v{number}x{index} = PHI {arm}" for index, arm in enumerate(arms) if number]
        text += [f"bb.{number}:", *(f"  {line}" for line in phis + lines)]
    return "\n".join(text)
