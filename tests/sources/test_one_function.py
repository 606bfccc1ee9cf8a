"""One function of a large module is compiled without the others, and slow compiles are cached. Neither may show."""

import os
import re
import shutil
from pathlib import Path

import pytest

from mirviz.llvm.run import cache
from mirviz.llvm.run.flags import VERIFY
from mirviz.llvm.run.process import CompilerRun
from mirviz.project.failures.checking import open_with_verifier
from mirviz.project.project import Project
from mirviz.sources import Input, Options, open_source
from tests.sources.test_many_functions import INLINE, LINKED, REPEATED
from tests.support.pipelines import outline
from tests.support.tools import c_to_ir, posix_only, tool

pytestmark = posix_only

WARNED = "int unsure(int x) { x == 2; return x; }\n"
# The back end makes up names for this one's new blocks and values.
LOOP = """
static long walk(long *p, int n) { long s = 0; for (int i = 0; i < n; i++) if (p[i + 3]) s += first(p[i]); return s; }
long twice(long *p, int n) { return walk(p, n) + walk(p + 1, n + 1); }
"""
PROGRAM = '#include "factor.h"\nint f(int x) { return x * FACTOR; }\nint g(int x) { return x + 1; }\n'


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """The compilers' runs, with every module taken for a large one."""
    tool("clang-22")
    monkeypatch.chdir(tmp_path)
    started, start = [], CompilerRun.__init__
    monkeypatch.setattr(cache, "LARGE_BYTES", 1)
    monkeypatch.setattr(cache, "_LEAST_SOURCE_BYTES", 1)
    monkeypatch.setattr(CompilerRun, "__init__", lambda run, *given: (started.append(given[0]), start(run, *given))[1])
    return started


def told(steps):
    return [(step.name, outline(step.function), step.events, step.assembly, step.messages) for step in steps]


def spelled(steps):
    """All the text of the steps, but for the numbers of metadata and attributes, which count through the module."""
    blocks = [[(each.label, each.attributes, each.instructions) for each in step.function.blocks] for step in steps]
    return re.sub(r"[!#]\d+", "", str((told(steps), blocks)))


def opened(file, name, **options):
    return Project(Input(file)).timeline(Options(**options), name).steps


def in_whole_module(file, name, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(cache.SIZE_VARIABLE, "0")
        return list(open_source(Input(file), Options(**options)).steps(name))


def compiles_of(file, commands):
    return [words for words in commands if file in words and "-E" not in words]


@pytest.mark.parametrize(
    ("file", "text", "names", "options"),
    [
        ("x.c", LINKED + WARNED + LOOP, ("unsure", "walk"), {"target": "aarch64", "flags": ("-fno-inline", "-Wall")}),
        ("x.cpp", INLINE, ("_Z4safeP5Shape", "_ZN5Shape4areaEi"), {"flags": ("-g",), "ir": True}),
        ("x.ll", LINKED, ("first", "pick"), {}),
    ],
    ids=["c", "c++", "ir"],
)
def test_a_second_function_does_not_compile_the_file_again(commands, file, text, names, options):
    Path(file).write_text(c_to_ir(text, "x86-64", "-fno-inline") if file == "x.ll" else text)
    first = opened(file, names[0], **options)
    commands.clear()
    second = opened(file, names[1], **options)
    assert compiles_of(file, commands) == []
    for name, steps in zip(names, (first, second), strict=True):
        expected = in_whole_module(file, name, **options)
        assert steps[-1].origin == expected[-1].origin
        assert spelled(steps) == spelled(expected)


@pytest.mark.parametrize(
    ("text", "flags", "sign"),
    [
        (REPEATED, ("-Oz",), "OUTLINED_FUNCTION"),
        ("void g(char *); void f0(void) { char a[999]; g(a); }", ("-Wframe-larger-than=99",), "stack frame size"),
    ],
    ids=["outlined", "warned"],
)
def test_the_whole_module_is_used_where_the_function_alone_would_differ(commands, text, flags, sign):
    Path("x.c").write_text(text)
    expected = told(in_whole_module("x.c", "f0", target="aarch64", flags=flags))
    assert sign in str(expected)
    assert told(opened("x.c", "f0", target="aarch64", flags=flags)) == expected


def test_a_function_alone_compares_as_equal_to_it_in_the_whole_module(commands, mirviz):
    late = "long late(Shape *s) { try { return s->area(2); } catch (...) { return 0; } }"
    Path("x.cpp").write_text(INLINE + late)
    harmless = "--flags-b=-mllvm -tail-merge-threshold=150"
    result = mirviz("compare", "x.cpp", "--function=late", "--ir", harmless, "--json")
    assert any("/dev/stdin" in words for words in commands)
    assert (result.records[0]["first_difference"], result.records[0]["same_assembly"]) == (None, True)


def factor(**options):
    return opened("x.c", "f", target="x86-64", **options)[-1].assembly.partition("imull")[2].split()[0]


def test_no_change_to_what_is_read_leaves_the_cache_stale(commands, monkeypatch):
    for folder in ("early", "late", "other"):
        Path(folder).mkdir()
    Path("x.c").write_text(PROGRAM)
    (header := Path("late/factor.h")).write_text("#ifndef FACTOR\n#define FACTOR 1001\n#endif\n")
    flags = ("-Iearly", "-Ilate")
    assert factor(flags=flags) == "$1001,"
    assert factor(flags=(*flags, "-DFACTOR=1002")) == "$1002,"
    before = header.stat()
    header.write_text(header.read_text().replace("1001", "1003"))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert factor(flags=flags) == "$1003,"
    Path("early/factor.h").write_text("#define FACTOR 1004\n")
    assert factor(flags=flags) == "$1004,"
    Path("other/factor.h").write_text("#define FACTOR 1005\n")
    monkeypatch.setenv("CPATH", "late")
    assert factor() == "$1003,"
    monkeypatch.setenv("CPATH", "other")
    assert factor() == "$1005,"


def test_an_open_project_sees_an_edited_header(commands):
    Path("x.c").write_text(PROGRAM)
    Path("factor.h").write_text("#define FACTOR 1001\n")
    project = Project(Input("x.c"))
    project.timeline(Options(), "g")
    Path("factor.h").write_text("#define FACTOR 1002\n")
    assert "1002" in list(project.stream(Options(), "f"))[-1].assembly


def test_a_check_shares_the_cache_and_still_runs_the_verifier(commands):
    Path("x.c").write_text(LINKED)
    opened("x.c", "first")
    commands.clear()
    source = open_with_verifier(open_source(Input("x.c")))
    assert list(source.steps("pick"))[-1].assembly
    assert compiles_of("x.c", commands) == []
    assert all(VERIFY in words for words in commands if "-print-changed" in words)


def test_the_input_is_drawn_without_the_later_steps(commands, mirviz, monkeypatch):
    Path("x.c").write_text(LINKED)
    expected = mirviz("export", "x.c", "--function=pick", "-o", "-").stdout
    followed = []
    # Steps are worked out ahead only for as long as the compiler runs, which depends on the machine's load.
    monkeypatch.setattr("mirviz.llvm.split.whole.LoneFunction.is_decided", True)
    monkeypatch.setattr("mirviz.timeline.infer.next_step.match_functions", lambda *given, **_: followed.append(given))
    assert mirviz("export", "x.c", "--function=pick", "--step=input", "-o", "-").stdout == expected
    assert not followed


def test_a_file_that_changes_during_the_compile_is_not_cached(commands):
    Path("x.c").write_text(PROGRAM)
    Path("factor.h").write_text("#define FACTOR 1001\n")
    source = open_source(Input("x.c"))
    assert source.whole.is_large
    Path("factor.h").write_text("#define FACTOR 1002\n")
    assert source.names() == ["f", "g"]
    assert not cache.cache_folder().exists()


def test_another_build_of_llc_at_the_same_path_compiles_again(commands):
    Path("x.ll").write_text(c_to_ir(LINKED, "x86-64", "-fno-inline"))
    for _ in range(2):
        shutil.copy(tool("llc-22"), "llc")
        commands.clear()
        opened("x.ll", "first", llc="./llc")
        assert len(compiles_of("x.ll", commands)) == 1
    kept = set(cache.cache_folder().iterdir())
    Path("script").write_text(f'#!/bin/sh\nexec {tool("llc-22")} "$@"\n')
    Path("script").chmod(0o755)
    opened("x.ll", "first", llc="./script")
    assert set(cache.cache_folder().iterdir()) == kept


def test_a_damaged_or_shared_cache_is_not_used(commands):
    Path("x.c").write_text(PROGRAM)
    Path("factor.h").write_text("#define FACTOR 1001\n")
    factor()
    folder = cache.cache_folder()
    assert all(not path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert factor() == "$1001,"
    folder.chmod(0o777)
    commands.clear()
    assert factor() == "$1001,"
    assert len(compiles_of("x.c", commands)) == 2


def test_the_least_recently_used_entries_make_room(commands, monkeypatch):
    monkeypatch.setenv(cache.SIZE_VARIABLE, "1")
    Path("x.c").write_text(WARNED)
    kept = cache.CompileCache(open_source(Input("x.c")).compiler)
    for age, name in enumerate("abcd"):
        kept.put([name], cache.Printed(os.urandom(250_000).hex(), ""))
        os.utime(kept._path([name]), (age, age))
        assert kept.get(["a"])
    assert [name for name in "abcd" if kept.get([name])] == ["a", "c", "d"]
