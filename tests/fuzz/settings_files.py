"""The subjects that say how to compile: RUN: lines, compile databases and a target's tables."""

import json
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.lit import tool_arguments
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.llc_commands import compilation_of
from mirviz.llvm.lit.script import expectation_notes, run_directives
from mirviz.llvm.run.flags import refused_flags_of
from mirviz.sources import Options, compile_database
from mirviz.sources.run_line import choose_run_line, llc_flags
from mirviz.targets import installed, search_path
from tests.fuzz.commands import Subject, any_command, survives
from tests.fuzz.mutations import mutated_json, mutated_text

_TEST = b"""\
; REQUIRES: asserts && (x86-registered-target || !system-windows), target={{x86.*}}
; DEFINE: %{llc} = llc -mtriple=aarch64 -O2 \\
; DEFINE:   -mattr=+sve
; RUN: rm -rf %t && split-file %s %t && cd %t
; RUN: %{llc} %t/a.ll -o - 2>&1 | FileCheck %s --check-prefixes=A,B -D#N=%(line+1)
; RUN: %if asserts %{ not --crash llc < %s -debug-only=isel %} %else %{ sed -e 's/a/b/g' %s | llc -o %t.o %}
; RUN: opt -S -passes='default<O2>' %s | llc -filetype=obj | llvm-objdump -d - | grep "ret" | count 1
;--- a.ll
define void @f() { ret void }
"""


def _run_line_seeds():
    yield _TEST
    tests = sorted(Path(os.environ.get("MIRVIZ_CORPUS", files.SAMPLES)).rglob("*.mir"))
    for path in tests[:: 1 + len(tests) // 100]:
        yield b"".join(re.findall(rb".*(?:RUN|REQUIRES|XFAIL|DEFINE):.*\n", path.read_bytes()))


def _try_run_lines(data, folder):
    text, features = files.decode(data), Features(None)
    features._version = "with assertions\nDefault target: x86_64-linux-gnu\n  x86-64 - 64-bit X86\n"
    list(expectation_notes(text, features))
    directives = run_directives(text)
    options = Options(target="aarch64" if len(data) % 2 else None)
    llc_flags(choose_run_line([each.text for each in directives], options, ""), options, "")
    for directive in directives:
        with suppress(MirvizError):
            compilation_of(data, directive.number, features)
        with suppress(MirvizError):
            for command in directive.commands(features):
                if command.program in tool_arguments.READERS:
                    tool_arguments.reader_arguments(command)
                else:
                    tool_arguments.llc_arguments(command, (), ())


def _database_seeds():
    for command in (
        '/usr/bin/cc -DNAME=\\"a\\" -I../include -isystem /opt/x -O2 -g -std=gnu11 -MD -MF x.d -o x.o -c x.c',
        "ccache aarch64-linux-gnu-g++ -x c++ -flto=thin -Xclang -load -mllvm -enable-misched=0 -Wp,-DA @more x.c",
        "clang-cl.exe /nologo /O2 /DWIN32 /IC:\\src --target=x86_64-windows -include a.h --sysroot=. /c x.c",
    ):
        entry = {"directory": ".", "file": "x.c", "output": "x.o"}
        yield json.dumps([{**entry, "command": command}]).encode()
        yield json.dumps([{**entry, "file": "y.c"}, {**entry, "arguments": command.split()}]).encode()


def _mutated_database(data, random):
    with suppress(ValueError):
        return mutated_json(data, random)
    return mutated_text(data, random)


def _try_database(data, folder):
    (folder / "more").write_text("-DMORE -I. @more")
    (folder / compile_database.NAME).write_bytes(data)
    if command := compile_database.find_entry(folder / "x.c").command:
        refused_flags_of(command)


_CACHED = type(cache(print))
_TARGETS = {"aarch64": "phi-web.aarch64.mir", "x86-64": "select-fold.x86.mir"}


def _table_seeds():
    for name in (*_TARGETS, "riscv", "amdgcn", "arm"):
        yield (search_path.SHIPPED / name / search_path.HAND_KEPT).read_bytes()
    yield (search_path.SHIPPED / "aarch64" / search_path.MANIFEST).read_bytes()


def _mutated_table(data, random):
    return _mutated_database(data, random) if data.startswith(b"{") else mutated_text(data, random)


def _forget_targets():
    """Each input makes a new target, of some megabytes, which the caches of results by target would keep alive."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("mirviz.") else ():
            for member in vars(value).values() if isinstance(value, type) else [value]:
                if type(member) is _CACHED:
                    member.cache_clear()


def _try_table(data, folder):
    """The other generated files are read only if the manifest has their checksums."""
    name = "x86-64" if b"$rax" in data else "aarch64"
    root = folder / ("generated" if data.startswith(b"{") else f"by-hand-{name}")
    if not (own := root / name).exists():
        own.mkdir(parents=True)
        for file in search_path.GENERATED_FILES[1:] if data.startswith(b"{") else ():
            (own / file).symlink_to(search_path.SHIPPED / name / file)
    (own / (search_path.MANIFEST if data.startswith(b"{") else search_path.HAND_KEPT)).write_bytes(data)
    os.environ[search_path.PATH_VARIABLE] = str(root)
    installed.search_again()
    _forget_targets()
    installed.checked_tables(name)
    survives(any_command(data, can_run_passes=True), folder / "x.mir", (files.SAMPLES / _TARGETS[name]).read_bytes())


SUBJECTS = {
    "run-lines": Subject(_run_line_seeds, mutated_text, _try_run_lines),
    "compile-database": Subject(_database_seeds, _mutated_database, _try_database),
    "target": Subject(_table_seeds, _mutated_table, _try_table),
}
