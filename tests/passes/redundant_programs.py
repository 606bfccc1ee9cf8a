"""Random MIR that really runs and is full of repeats: equal computations, copies, selects of near-equal arms.

Compiled C has few of these left, so it tests the passes gently. Here stores, calls, partial writes and new flags
fall between the repeats, and each function prints a hash of what it computed.
"""

import random

from tests.support import tools

_DEAD = "implicit-def dead $eflags"
_ADJUST = f"0, 0, implicit-def dead $rsp, {_DEAD}, implicit-def dead $ssp, implicit $rsp, implicit $ssp"
SPELLING = {
    "aarch64": {
        "wide": "gpr64common",
        "narrow": "gpr32common",
        "arguments": ("$x0", "$x1", "$x2"),
        "scratch": "$x9",
        "flags": "$nzcv",
        "compute": ("{r} = ADDXrr {a}, {b}", "{r} = EORXrr {a}, {b}", "{r} = MADDXrrr {a}, {b}, $xzr"),
        "compare": ("{r} = SUBSXrr {a}, {b}, implicit-def $nzcv",),
        "select": ("{r} = CSELXr {a}, {b}, 11, implicit $nzcv", "{r} = CSINCXr {a}, {b}, 3, implicit $nzcv"),
        "select32": "{n} = COPY {a}.sub_32\n{m} = CSELWr {N}, {N}, 11, implicit $nzcv\n"
        "{r} = SUBREG_TO_REG 0, {M}, %subreg.sub_32",
        "load": "{r} = LDRXui %0, 0 :: (load (s64))",
        "store": "STRXui {a}, %0, 0 :: (store (s64))",
        "partial": "$w9 = MOVi32imm 5, implicit-def $x9",
        "call": "ADJCALLSTACKDOWN 0, 0, implicit-def dead $sp, implicit $sp\n$x0 = COPY %0\n"
        "BL &stir, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp, implicit $x0\n"
        "ADJCALLSTACKUP 0, 0, implicit-def dead $sp, implicit $sp",
        "branch": "Bcc 11, %bb.{to}, implicit $nzcv",
        "jump": "B %bb.{to}",
        "constant": "{r} = MOVi64imm {value}",
        "count": "{r} = SUBXri {a}, 1, 0\nCBNZX {R}, %bb.{to}",
        "return": "$x0 = COPY {a}\nRET_ReallyLR implicit $x0",
    },
    "x86-64": {
        "wide": "gr64",
        "narrow": "gr32",
        "arguments": ("$rdi", "$rsi", "$rdx"),
        "scratch": "$r10",
        "flags": "$eflags",
        "compute": tuple(f"{{r}} = {name}64rr {{a}}, {{b}}, {_DEAD}" for name in ("ADD", "XOR", "IMUL")),
        "compare": ("{r} = SUB64rr {a}, {b}, implicit-def $eflags", "CMP64rr {a}, {b}, implicit-def $eflags"),
        "select": ("{r} = CMOV64rr {a}, {b}, 12, implicit $eflags",),
        "select32": "{n} = COPY {a}.sub_32bit\n{m} = CMOV32rr {N}, {N}, 12, implicit $eflags\n"
        "{r} = SUBREG_TO_REG 0, {M}, %subreg.sub_32bit",
        "load": "{r} = MOV64rm %0, 1, $noreg, 0, $noreg :: (load (s64))",
        "store": "MOV64mr %0, 1, $noreg, 0, $noreg, {a} :: (store (s64))",
        "partial": "$r10b = MOV8ri 5, implicit $r10, implicit-def $r10",
        "call": f"ADJCALLSTACKDOWN64 0, {_ADJUST}\n$rdi = COPY %0\n"
        f"CALL64pcrel32 &stir, csr_64, implicit $rsp, implicit $ssp, implicit $rdi\nADJCALLSTACKUP64 {_ADJUST}",
        "branch": "JCC_1 %bb.{to}, 12, implicit $eflags",
        "jump": "JMP_1 %bb.{to}",
        "constant": "{r} = MOV64ri {value}",
        "count": "{r} = DEC64r {a}, implicit-def $eflags\nJCC_1 %bb.{to}, 5, implicit $eflags",
        "return": "$rax = COPY {a}\nRET 0, $rax",
    },
}


class _Writer:
    def __init__(self, seed, target):
        self.pick, self.words = random.Random(seed), SPELLING[target]
        self.lines, self.registers, self.blocks = [], 0, 0
        self.hash = None

    def fresh(self):
        self.registers += 1
        return f"%{self.registers - 1}"

    def emit(self, text, **fields):
        """Returns the register that stands for {r}."""
        names = {key: self.fresh() for key in "rnm" if f"{{{key}}}" in text}
        defs = {key: f"{name}:{self.words['wide' if key == 'r' else 'narrow']}" for key, name in names.items()}
        self.lines += text.format(**fields, **defs, **{key.upper(): name for key, name in names.items()}).split("\n")
        return names.get("r")

    def block(self, number, live=None):
        self.lines += [f"bb.{number}:", *([f"liveins: {live}"] if live else [])]
        self.current = number

    def numbers(self, count):
        self.blocks += count
        return range(self.blocks - count + 1, self.blocks + 1)

    def mix(self, value):
        add, _, multiply = self.words["compute"]
        self.hash = self.emit(add, a=self.emit(multiply, a=self.hash, b="%3"), b=value)

    def some(self, pool):
        return self.pick.choice(pool[:2] if self.pick.random() < 0.6 else pool[-3:])

    def compare(self, pool):
        result = self.emit(self.pick.choice(self.words["compare"]), a=self.some(pool), b=self.some(pool))
        pool += filter(None, [result])

    def statement(self, pool, depth):
        kinds = ["compute"] * 4 + ["copy", "load", "load", "store", "call", "select", "select", "physical"]
        kind = self.pick.choice(kinds + ["diamond", "diamond", "loop"] * (depth < 2))
        a, b, scratch = self.some(pool), self.some(pool), self.words["scratch"]
        if kind in ("diamond", "loop"):
            getattr(self, kind)(pool, depth + 1)
            return
        if kind == "physical":
            self.emit(f"{scratch} = COPY {a}")
            a = self.emit(f"{{r}} = COPY {scratch}")
            self.emit(self.pick.choice(("", self.words["partial"], f"{scratch} = COPY {b}")))
            b = self.emit(f"{{r}} = COPY {scratch}")
        if kind in ("select", "physical"):
            self.compare(pool)
            text = self.pick.choice((*self.words["select"], self.words["select"][0], self.words["select32"]))
        else:
            text = self.pick.choice(self.words[kind]) if kind == "compute" else self.words.get(kind, "{r} = COPY {a}")
        if result := self.emit(text, a=a, b=b):
            pool.append(result)
            if self.pick.random() < 0.5:
                self.mix(result)

    def run(self, pool, depth, count):
        for _ in range(count):
            self.statement(pool, depth)

    def diamond(self, pool, depth):
        left, right, join = self.numbers(3)
        self.compare(pool)
        self.emit(self.words["branch"], to=right)
        before, seed, arms = self.hash, self.pick.random(), []
        for number in (left, right):
            reads_flags = self.pick.random() < 0.3
            self.block(number, reads_flags and self.words["flags"])
            own, self.hash = list(pool), before
            if reads_flags:
                self.mix(self.emit(self.words["select"][0], a=self.some(own), b=self.some(own)))
            self.run(own, depth, self.pick.randrange(2))
            # Both arms get the same statements, so that there is something to hoist.
            outer, self.pick = self.pick, random.Random(seed)
            self.run(own, depth, 3)
            self.pick = outer
            arms.append((self.some(own), self.hash, self.current))
            self.emit(self.words["jump"], to=join)
        self.block(join)
        value, self.hash = (
            self.emit("{r} = PHI " + ", ".join(f"{arm[i]}, %bb.{arm[2]}" for arm in arms)) for i in (0, 1)
        )
        pool.append(value)

    def loop(self, pool, depth):
        head, after = self.numbers(2)
        starts, outside = (self.emit(self.words["constant"], value=3), self.hash, self.some(pool)), self.current
        self.block(head)
        first = len(self.lines)
        counter, self.hash, carried = (self.emit(f"{{r}} = PHI {start}, %bb.{outside}") for start in starts)
        pool.append(carried)
        self.run(pool, depth, 4)
        ends = (self.emit(self.words["count"], a=counter, to=head), self.hash, self.pick.choice((carried, pool[-1])))
        for offset, end in enumerate(ends):
            self.lines[first + offset] += f", {end}, %bb.{self.current}"
        self.block(after)


def function(seed, target):
    writer = _Writer(seed, target)
    writer.block(0, ", ".join(writer.words["arguments"]))
    _, *pool = (writer.emit(f"{{r}} = COPY {register}") for register in writer.words["arguments"])
    writer.hash = writer.emit(writer.words["constant"], value=1000003)
    writer.run(pool, 0, 14)
    writer.emit(writer.words["return"], a=writer.hash)
    head = f"---\nname: f{seed}\ntracksRegLiveness: true\nframeInfo:\n  adjustsStack: true\n  hasCalls: true\nbody: |\n"
    return head + "".join(f"  {line}\n" for line in writer.lines if line) + "...\n"


def results(mir, seeds, target, folder):
    """What each function of the file returns and leaves in memory, for a few arguments."""
    declarations = "".join(f"long f{seed}(long *, long, long);" for seed in seeds)
    driver = f"""
        #include <stdio.h>
        {declarations}
        long (*all[])(long *, long, long) = {{ {",".join(f"f{seed}" for seed in seeds)} }};
        void stir(long *p) {{ *p ^= 0x1234567; }}
        int main() {{
          for (int f = 0; f < {len(seeds)}; f++, puts(""))
            for (long a = -1; a < 2; a++) {{
              long cell = 7, result = all[f](&cell, a * 0x123456789ab + 3, 0x700000005);
              printf("%lx %lx ", result, cell);
            }}
        }}"""
    # None of LLVM's own SSA passes runs, so that they cannot hide a mistake.
    assembly = tools.llc(mir, target, "-start-before=processimpdefs", "-verify-machineinstrs").stdout
    main = tools.run("clang-22", f"--target={tools.TRIPLES[target]}", "-S", "-xc", "-", "-o-", text=driver).stdout
    return tools.execute(assembly + main.replace(".L", ".Lmain"), target, folder).splitlines()
