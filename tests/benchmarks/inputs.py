"""The benchmarks' inputs. Each function returns a path, and makes the file only if build/ does not have it yet.

The stress inputs are IR, which llc turns into MIR with `selected` and into a log with `saved_log`. Each has one
function `f`, but for `many_functions`.
"""

import os
from functools import wraps
from pathlib import Path
from random import Random

from mirviz.files import SAMPLES
from mirviz.llvm.logs.snapshots import SLOT_FLAGS
from tests.benchmarks.measure import BUILD, cost_of
from tests.support import tools

_HEAD = 'target triple = "x86_64-unknown-linux-gnu"\n'


def _kept(name, make):
    path = BUILD / name
    if not path.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        unfinished = BUILD / f"{name}.part"
        unfinished.write_text(make())
        unfinished.rename(path)
    return path


def compiled(program, target="x86-64"):
    """IR from `clang -O2`, of an stb library by its name or of a csmith program by its seed."""
    name, source = (f"csmith{program}", tools.csmith) if isinstance(program, int) else (program, tools.stb)
    return _kept(f"{name}.{target}.ll", lambda: tools.c_to_ir(source(program), target))


def large_c_file():
    """The file that MIRVIZ_LARGE_C names, such as SQLite's sqlite3.c, or else four stb libraries in one."""
    libraries = ("stb_image", "stb_image_write", "stb_sprintf", "stb_truetype")
    named = os.environ.get("MIRVIZ_LARGE_C")
    return Path(named) if named else _kept("four_stb_libraries.c", lambda: "".join(map(tools.stb, libraries)))


def selected(ir, last="finalize-isel"):
    """The .mir file after a pass."""
    return _kept(f"{ir.stem}.{last}.mir", lambda: tools.run("llc-22", ir, f"-stop-after={last}", "-o", "-").stdout)


def saved_log(ir):
    """A log of `llc -print-changed`, which is written anew, and what that cost llc."""
    path = BUILD / f"{ir.stem}.log"
    flags = ("-print-changed", "-print-regmask-num-regs=-1", *SLOT_FLAGS)
    return path, cost_of([tools.tool("llc-22"), ir, *flags, "-o", "-"], log=path, limit=600)


def large_log(megabytes=100):
    """A build log: what llc prints for stb_image.h, over again, up to the end of the dump at that size."""

    def make():
        whole = BUILD / "stb_image.x86-64.log"
        text = (whole if whole.exists() else saved_log(compiled("stb_image"))[0]).read_text() * 2
        end = text.find("# End machine code", megabytes * 10**6)
        return text if end < 0 else text[: text.find("\n", end) + 1]

    return _kept(f"build-{megabytes}.log", make)


def _ir(lines):
    @wraps(lines)
    def path(size):
        return _kept(f"{lines.__name__}-{size}.ll", lambda: _HEAD + "\n".join(lines(size)) + "\n")

    return path


@_ir
def many_functions(size):
    """Each has a loop, a call, and an unnamed value, which makes LLVM number the whole module for every dump."""
    yield "declare i64 @g(i64)"
    for n in range(size):
        yield f"""define i64 @f{n}(ptr %p, i64 %n) nounwind {{
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i64 [{n}, %entry], [%more, %loop]
  %0 = getelementptr i64, ptr %p, i64 %i
  %x = load i64, ptr %0
  %y = call i64 @g(i64 %x)
  %more = {("add", "xor", "mul")[n % 3]} i64 %sum, %y
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %more
}}"""


def one_fault_among(size):
    """A function that fails LLVM's verifier, and `many_functions` beside it."""
    fault = (SAMPLES / "failures" / "stale-kill.ll").read_text()
    return _kept(f"one_fault-{size}.ll", lambda: many_functions(size).read_text().replace(_HEAD, fault))


def many_functions_in_c(size):
    """Each has a variable and a string of its own, so that all of the module grows with their number."""
    functions = (
        f"long v{n}; long f{n}(long *p, long n) {{ long s = {n}; v{n}++;\n"
        f'  for (long i = 0; i < n; i++) s {"+^*"[n % 3]}= g(p[i], "s{n}");\n  return s; }}\n'
        for n in range(size)
    )
    return _kept(f"many_functions-{size}.c", lambda: "long g(long, const char *);\n" + "".join(functions))


@_ir
def long_block(size):
    """Arithmetic on the last twenty values, like an unrolled hash: a few more than there are registers."""
    random = Random(0)
    yield "define i64 @f(ptr %p) nounwind {"
    for n in range(size):
        if n < 20:
            yield f"  %v{n} = load volatile i64, ptr %p"
        else:
            yield f"  %v{n} = {('add', 'xor', 'sub', 'mul')[n % 4]} i64 %v{n - 1}, %v{n - random.randint(2, 20)}"
    yield f"  ret i64 %v{size - 1}\n}}"


@_ir
def interpreter(size):
    """Every handler ends in the dispatch itself, as tail duplication leaves it, and may go to thirty others."""
    random = Random(0)
    handlers = [f"h{n}" for n in range(size)]
    table = ", ".join(f"ptr blockaddress(@f, %{name})" for name in handlers)
    yield f"@table = constant [{size} x ptr] [{table}]"
    yield "define i64 @f(ptr %state) nounwind {\nentry:\n  br label %start"
    for n, name in enumerate(["start", *handlers]):
        near = dict.fromkeys([handlers[n % size], *random.sample(handlers, min(30, size)), "exit"])
        yield f"""{name}:
  %pc{n} = load volatile ptr, ptr %state
  %next{n} = getelementptr i64, ptr %pc{n}, i64 {n + 1}
  store volatile ptr %next{n}, ptr %state
  %to{n} = load ptr, ptr %pc{n}
  indirectbr ptr %to{n}, [{", ".join(f"label %{each}" for each in near)}]"""
    yield "exit:\n  ret i64 0\n}"


@_ir
def chain(size):
    """Each block changes a value and may leave, so that none can be merged with the next."""
    yield "define i64 @f(ptr %p, i64 %v0) nounwind {\n  br label %b0"
    for n in range(size):
        yield f"""b{n}:
  %x{n} = load volatile i64, ptr %p
  %v{n + 1} = add i64 %v{n}, %x{n}
  %c{n} = icmp ult i64 %v{n + 1}, {n + 2}
  br i1 %c{n}, label %exit, label %b{n + 1}"""
    yield f"b{size}:\n  ret i64 %v{size}\nexit:\n  ret i64 0\n}}"


#: What each is called, how it is made, and its full size.
STRESS = {
    "functions": (many_functions, 3000),
    "instructions in a block": (long_block, 10_000),
    "interpreter handlers": (interpreter, 1000),
    "blocks in a chain": (chain, 20_000),
}
