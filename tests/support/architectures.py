"""Compile C for any of LLVM's targets, and set what mirviz makes of it beside what LLVM says."""

import re
from dataclasses import replace
from functools import cache

from mirviz.analysis.counts import CountKind, Counts, count, totals_record
from mirviz.analysis.frequency import frequencies
from mirviz.analysis.live_ranges import merge_segments, ranges
from mirviz.checks import check_steps
from mirviz.mir import At
from mirviz.mir.reader import Module
from mirviz.project.failures.checking import steps_without_events
from mirviz.sources import ALLOCATION, Input, open_source
from mirviz.timeline.allocation_counts import assigning_step, counts_at
from tests.support import faults, tools
from tests.support.remarks import disagreements, remarks

#: The triple and the flags for clang.
MAIN = {
    "amdgpu": ("amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"),
    "riscv": ("riscv64-linux-gnu",),
    "thumb2": ("thumbv7m-none-eabi",),
    "powerpc": ("powerpc64le-linux-gnu",),
    "systemz": ("s390x-linux-gnu",),
    "loongarch": ("loongarch64-linux-gnu",),
    "mips": ("mipsel-linux-gnu",),
    "hexagon": ("hexagon-unknown-linux-musl",),
    "avr": ("avr", "-mmcu=atmega2560"),
}
OTHERS = {
    "amdgpu-wave32": ("amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib"),
    "thumb1": ("thumbv6m-none-eabi",),
    "powerpc32": ("powerpc-linux-gnu",),
    "aix": ("powerpc64-ibm-aix",),
    "z15": ("s390x-linux-gnu", "-march=z15"),
    "loongarch32": ("loongarch32-linux-gnu",),
    "mips64": ("mips64el-linux-gnuabi64",),
    "micromips": ("mipsel-linux-gnu", "-mmicromips"),
    "sparc": ("sparc-linux-gnu",),
    "sparcv9": ("sparcv9-linux-gnu",),
    "msp430": ("msp430",),
    "bpf": ("bpfel",),
    "ve": ("ve-linux-gnu",),
    "lanai": ("lanai",),
    "xcore": ("xcore",),
    "m68k": ("m68k-linux-gnu",),
    "xtensa": ("xtensa",),
    "webassembly": ("wasm32",),
    "nvptx": ("nvptx64-nvidia-cuda",),
}
#: These take only kernels.
_FOR_OPENCL = {"r600": ("r600", "-mcpu=cypress"), "spirv": ("spirv64",)}
_READ_OF_X2 = re.compile(r"(?<!def )(?<!def dead )\$x2\b(?! =)")


@cache
def to_ir(source, name, *flags):
    triple, *own = (MAIN | OTHERS | _FOR_OPENCL)[name]
    flags = (f"--target={triple}", "-O2", "-ffreestanding", "-w", "-xc", *own, *flags)
    return tools.run("clang-22", *flags, "-S", "-emit-llvm", "-", "-o-", text=source).stdout


def ticks_of_slots(function, listing):
    """Maps llc's slot indexes, such as `48r` and `96B`, to ticks."""
    live, rows, at = ranges(function), {}, None
    for slot, rest in re.findall(r"(?m)^(\d+)B\t(.*)", listing):
        label = re.match(r"bb\.(\d+)", rest)
        at = At(int(label[1]), -1) if label else At(at.block, at.position + 1)
        while not label and at.position in function.by_number[at.block].bundled:
            at = At(at.block, at.position + 1)
        rows[int(slot)] = live.row(at)
    return lambda slot: 2 * rows.get(int(slot[:-1]), live.row_count) + {"B": 0, "e": 0, "r": 1, "d": 2}[slot[-1]]


def live_intervals(mir, triple, *flags):
    """Yield each interval and each set of lanes in LLVM's listing: its name, its lanes, and whether ours is equal."""
    # llc cannot read Thumb's add with carry as it prints it.
    mir = re.sub(r"(?m)( t2(?:ADC|SBC)r.*implicit (?:killed )?\$cpsr)$", r"\1, implicit-def dead $cpsr", mir)
    if "powerpc64" in triple:  # as it reads a file, it forgets that the table of contents has a register
        mir = re.sub(r"(?m)^ +(?!liveins:)[%$A-Z].*", lambda line: _READ_OF_X2.sub("undef $x2", line[0]), mir)
    mir = tools.llc(mir, triple, *flags, "-run-pass=none").stdout  # llc numbers the blocks anew as it reads them
    text = tools.llc(mir, triple, *flags, "-disable-verify", "-passes=print<live-intervals>").stderr
    parts = re.split(r"(?m)^\w[\w ]* for machine function.*\n", text)[1:]
    for function, part in zip(Module(mir, target=triple).functions(), parts, strict=True):
        intervals, _, listing = part.partition("MACHINEINSTRS")
        is_equal, live = _comparer(function, listing), ranges(function)
        for name, main, rest in re.findall(r"(?m)^(%\d+) (\[\S+)(.*)", intervals):
            yield f"{function.name} {name}", None, is_equal(live[name].segments, main)
            for lanes, printed in re.findall(r" L([0-9A-F]{16}) (\[\S+)", rest):
                yield f"{function.name} {name}", lanes, is_equal(live.where(name, int(lanes, 16)), printed)


def _comparer(function, listing):
    tick, live = ticks_of_slots(function, listing), ranges(function)
    has_bundles = any(block.bundled for block in function.blocks)
    sites = (site for block in function.blocks for site in block.sites() if site.at.position not in block.bundled)
    heads = [2 * live.row(site.at) for site in sites]

    def visible(segments):
        """LLVM gives a bundle one slot, so there only what is live before it can be compared."""
        return [at for at in heads if any(start <= at < end for start, end in segments)] if has_bundles else segments

    def is_equal(ours, printed):
        theirs = merge_segments((tick(start), tick(end)) for start, end in re.findall(r"\[(\w+),(\w+):", printed))
        return visible(ours) == visible(theirs)

    return is_equal


def miscounted(path):
    """Return the number of functions in an IR file, and the names of those whose counts are not LLVM's."""
    source, records = open_source(Input(str(path))), []
    source.prepare(source.names(), ALLOCATION)
    for name in source.names():
        steps = source.allocation_steps(name)
        rounds = [step.allocation for step in steps if step.allocation and step.allocation.registers]
        parts = list(map(_as_remarked, rounds)) if rounds[1:] else [counts_at(assigning_step(steps), steps)]
        totals = [totals_record(counts.totals) for counts in parts]
        loops = [totals_record(loop) for counts in parts for loop in counts.loops.values()]
        summed = {key: sum(each[key] for each in totals) for key in totals[0]} if rounds[1:] else totals[0]
        records.append({"function": name, **summed, "loops": loops})
    return len(records), disagreements(records, remarks(path, sums_rounds=True))


def _as_remarked(allocation):
    """LLVM reports each round by itself. It counts a copy of which only one side has a register yet."""
    runs = frequencies(allocation.function)
    counted = (
        replace(item, kind=CountKind.COPY, cost=runs[item.at.block])
        if item.kind is CountKind.UNKNOWN_COPY and (item.source or item.destination)
        else item
        for item in count(allocation).counted
    )
    return Counts(allocation.function, tuple(counted))


def planted(ir, function, random, faults_wanted):
    """Yield wrong registers in the rewriter's result, each with whether `check` blames that instruction."""
    printing = ("-print-before=virtregrewriter", "-print-after=virtregrewriter", "-print-regmask-num-regs=-1")
    log = tools.run("llc-22", *printing, f"-filter-print-funcs={function}", "-o", "-", text=ir).stderr
    for _ in range(faults_wanted):
        fault = faults.plant(log, faults.wrong_register_of_any_target, random)
        verdict = check_steps(steps_without_events(open_source(Input("llc.log", fault.log.encode())), function))
        places = {str(problem.at) for problem in verdict.problems}
        yield fault, verdict.name == fault.name and bool(fault.places & places)
