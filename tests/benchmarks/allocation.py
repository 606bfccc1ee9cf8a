"""Check and measure the built-in allocators.

checksums   csmith programs, allocated by mirviz and finished by llc, must print what LLVM's own build prints
stb         the same for a program that writes and reads images with stb
quality     the weighted cost of copies, spills and reloads on stb_image.h, beside greedy's own report
speed       the default pipeline on stbsp_vsprintfcb, and on made-up code of two sizes
"""

import gc
import pickle
import re
import tempfile
import time
from functools import cache
from itertools import count as numbers
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import click

from mirviz.analysis.counts import count
from mirviz.mir.reader import Module
from mirviz.passes import Settings, default_passes, with_allocator
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS, SSA_ALLOCATORS
from tests.regalloc.programs import (
    BEFORE_PHI_ELIMINATION,
    OUT_OF_SSA,
    compile_c,
    finish_and_run,
    last_step,
    random_program,
    through,
    through_proved,
)
from tests.support import tools
from tests.support.reading import read_function

allocators_option = click.option(
    "--allocator", "allocators", multiple=True, default=BUILT_IN_ALLOCATORS, type=click.Choice(BUILT_IN_ALLOCATORS)
)
targets_option = click.option(
    "--target", "targets", multiple=True, default=list(tools.TRIPLES), type=click.Choice([*tools.TRIPLES, *tools.RISCV])
)


@click.group(help=__doc__)
def main():
    gc.set_threshold(100_000, 20, 100)  # as the command line does


@main.command()
@click.option("--programs", default=200, help="How many for each target.")
@click.option("--first-seed", default=1)
@click.option(
    "--cache",
    "kept_in",
    type=click.Path(path_type=Path, exists=True),
    help="A folder for the compiled programs.",
)
@targets_option
@allocators_option
def checksums(programs, first_seed, kept_in, targets, allocators):
    done, wrong = dict.fromkeys(targets, 0), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in numbers(first_seed):
            for target in [target for target, number in done.items() if number < programs]:
                kept = (kept_in or Path(folder)) / f"{target}-{seed}.pickle"
                if not kept.exists():
                    kept.write_bytes(pickle.dumps(random_program(seed, target, folder)))
                program = pickle.loads(kept.read_bytes())
                if program.output:
                    wrong += _failures(program, f"seed {seed}", folder, allocators)
                    done[target] += 1
            print(f"to seed {seed}: {done}, {wrong} wrong", flush=True)
            if min(done.values()) == programs:
                raise SystemExit(bool(wrong))


@main.command()
@targets_option
@allocators_option
def stb(targets, allocators):
    source, wrong = Path(__file__).with_name("stb_round_trip.c").read_text(), 0
    with tempfile.TemporaryDirectory() as folder:
        for target in targets:
            program = compile_c(source, target, folder)
            assert program.output
            few = 9 if target == "aarch64" else 6  # it copies between two tuples of four
            wrong += _failures(program, "stb", folder, allocators, few)
            print(f"{target}: {len(Module(program.mir).names)} functions, {wrong} wrong so far", flush=True)
    raise SystemExit(bool(wrong))


def _failures(program, name, folder, allocators, few=6):
    lowered, failures = cache(lambda: through(program.mir, OUT_OF_SSA)), 0
    for allocator, registers in product(allocators, (None, few)):
        ready = program.mir if allocator in SSA_ALLOCATORS else lowered()
        try:
            output = finish_and_run(through_proved(ready, allocator, Settings(registers)), program.target, folder)
        except AssertionError as error:
            output = str(error)
        if output != program.output:
            print(f"WRONG: {name}, {program.target}, {allocator}, {registers or 'all'} registers: {output}")
            failures += 1
    return failures


@main.command()
@allocators_option
def quality(allocators):
    for target in tools.TRIPLES:
        ir = tools.c_to_ir(tools.stb("stb_image"), target)
        greedy = _greedy_costs(ir)
        functions = Module(tools.ir_to_mir(ir, BEFORE_PHI_ELIMINATION)).functions()
        ready = [function for function in functions if function.has_virtual_registers]
        print(f"{target}: {len(ready)} functions, greedy {sum(greedy.values()):.0f}")
        for allocator in allocators:
            ours = {f.name: count(last_step(f, with_allocator((), allocator)).allocation).totals.cost for f in ready}
            total, dearest = sum(ours.values()), max(greedy, key=greedy.get)
            rest = (total - ours[dearest]) / (sum(greedy.values()) - greedy[dearest])
            mean = geometric_mean((cost + 1) / (greedy.get(name, 0) + 1) for name, cost in ours.items())
            ratios = f"{total / sum(greedy.values()):.2f}x; without {dearest} {rest:.2f}x"
            print(f"  {allocator} {total:.0f}: {ratios}; geometric mean of (cost + 1) {mean:.2f}x", flush=True)


def _greedy_costs(ir):
    with tempfile.NamedTemporaryFile("r") as remarks:
        tools.ir_to_mir(ir, f"-pass-remarks-output={remarks.name}", "-pass-remarks-filter=regalloc")
        reports = [report for report in remarks.read().split("--- !") if re.search(r"Name: +SpillReloadCopies", report)]
    return {
        re.search(r"Function: +(\S+)", report)[1]: sum(map(float, re.findall(r"Total\w+Cost: +'([^']+)'", report)))
        for report in reports
    }


def _diamonds(size):
    lines = ["bb.0:", "%x0 = INPUT", "%n = INPUT"]
    for i in range(size):
        lines += [f"BZ %x{i}, %bb.{2 * i + 2}", f"bb.{2 * i + 1}:", f"%y{i} = CALL @f, %x{i}, %n", f"bb.{2 * i + 2}:"]
        lines += [f"%z{i} = PHI %x{i}, %bb.{2 * i}, %y{i}, %bb.{2 * i + 1}", f"%x{i + 1} = ADD %z{i}, %x{i}"]
    return [*lines, f"RET %x{size}"]


def _one_block(size):
    return ["bb.0:", *(f"%{i} = ADD %{max(i - 1, 0)}, %{max(i - 7, 0)}" if i else "%0 = INPUT" for i in range(size))]


def _many_arms(size):
    lines = ["bb.0:", "%x = INPUT", "SWITCH %x, " + ", ".join(f"%bb.{i + 1}" for i in range(size))]
    for i in range(size):
        lines += [f"bb.{i + 1}:", f"%v{i} = ADD %x, {i}", f"JMP %bb.{size + 1}"]
    return [*lines, f"bb.{size + 1}:", "%y = PHI " + ", ".join(f"%v{i}, %bb.{i + 1}" for i in range(size)), "RET %y"]


@main.command()
@allocators_option
def speed(allocators):
    for target in tools.TRIPLES:
        mir = tools.ir_to_mir(tools.c_to_ir(tools.stb("stb_sprintf"), target), "-stop-after=finalize-isel")
        function = Module(mir).function("stbsp_vsprintfcb")
        print(f"{target}, {len(function.blocks)} blocks: {_seconds(function, default_passes(function)):.2f} s")
    for shape, allocator in product((_diamonds, _one_block, _many_arms), allocators):
        functions = (read_function("\n".join(shape(size))) for size in (500, 5000))
        small, large = (_seconds(function, with_allocator((), allocator)) for function in functions)
        print(f"{shape.__name__}, {allocator}: {small:.2f} s; ten times the size {large:.2f} s ({large / small:.0f}x)")


def _seconds(function, passes):
    start = time.process_time()
    last_step(function, passes)
    return time.process_time() - start


if __name__ == "__main__":
    main()
