"""Random valid SSA functions made of PHIs, copies and a few values, on any CFG, irreducible ones too."""

import random

import networkx

CLASSES = ("gr32", "gr32", "gr32", "gr32_nosp", "gr32_abcd", "gr32_norex", "gr32_sidi")


def phi_graph(seed):
    pick = random.Random(seed)
    count = pick.choice((3, 4, 6, 9, 14, 24))
    successors = {n: sorted({n + 1, pick.randrange(1, count)}) for n in range(count - 1)} | {count - 1: []}
    graph = networkx.DiGraph(successors)
    dominators = networkx.immediate_dominators(graph, 0)
    classes = CLASSES if pick.random() < 0.3 else ("gr32",)
    fresh, used = pick.choice((0, 0, 0.05, 0.3)), pick.choice((0, 0.1, 0.6))
    names = (f"%{n}" for n in range(10**6))
    held, phis, code = {}, {}, {}
    for n in range(count):
        phis[n] = [next(names) for _ in range(pick.randrange(4))] if n else []
        held[n] = (held[dominators[n]] if n else []) + phis[n]
        code[n] = []
        for _ in range(pick.randrange(3) + (not n)):
            if not held[n] or pick.random() < fresh:
                value = f"MOV32ri {n}"
            elif pick.random() < 0.05:
                wide = next(names)
                code[n].append(f"{wide}:gr64 = MOV64ri {n}")
                value = f"COPY {wide}.sub_32bit"
            else:
                value = f"COPY {pick.choice(held[n][-4:])}"
            held[n].append(next(names))
            code[n].append(f"{held[n][-1]}:{pick.choice(classes)} = {value}")
        if pick.random() < used:
            code[n].append(f"$eax = COPY {pick.choice(held[n][-4:])}")
        if pick.random() < 0.1:
            code[n].append(f"%{10**6 + n}:gr32 = MOV32ri 0\n    $eax = COPY killed %{10**6 + n}")

    body = []
    for n in range(count):
        body += [f"  bb.{n}:", f"    successors: {', '.join(f'%bb.{m}' for m in successors[n])}"]
        for phi in phis[n]:
            arms = ", ".join(f"{pick.choice(held[m][-3:])}, %bb.{m}" for m in graph.predecessors(n))
            body.append(f"    {phi}:{pick.choice(classes)} = PHI {arms}")
        jumps = [f"JCC_1 %bb.{m}, 4, implicit undef $eflags" for m in successors[n] if m != n + 1]
        body += (f"    {line}" for line in (*code[n], *(jumps if successors[n] else ["RET 0"])))
    return f"---\nname: graph{seed}\ntracksRegLiveness: true\nbody: |\n" + "\n".join(body) + "\n...\n"
