"""Source files of a project: compile databases, pasted commands, other languages, and C++ names."""

import json
import re
import shlex

import pytest

import mirviz as api
from mirviz.mir.demangling import demangled, qualified_name
from tests.support.cases import CASES
from tests.support.tools import run, tool

SOURCE = '#include "scale.h"\nint scaled(int x) { return x * SCALE + OFFSET + sizeof(NAME); }\n'
SHAPES = """
namespace geo {
struct Square { int side; int area() const; int operator<(const Square &) const; };
struct Circle { int radius; int area() const; };
int Square::area() const { return side * side; }
int Circle::area() const { return 3 * radius * radius; }
int Square::operator<(const Square &other) const { return side < other.side; }
int outside(int);
template <class T> T twice(T x) { return outside(x) + x; }
template int twice<int>(int);
}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in {"src/a.c": SOURCE, "my include/scale.h": "#define SCALE 37\n"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "build").mkdir()
    monkeypatch.chdir(tmp_path)
    tool("clang-22")
    return tmp_path


def database(project, *flags, compiler="cc"):
    words = [compiler, "-I../my include", "-DOFFSET=1000", '-DNAME="a b"', *flags, "-o", "a.o", "-c", "../src/a.c"]
    entry = {"directory": str(project / "build"), "file": "../src/a.c", "command": shlex.join(words)}
    (project / "build/compile_commands.json").write_text(json.dumps([entry]))


def instructions(assembly):
    return re.findall(r"(?m)^\t([a-z][^#/\n]*?)\s*(?:#.*|//.*)?$", assembly)


def clang_makes(*flags):
    own = ("-Imy include", "-DOFFSET=1000", '-DNAME="a b"')
    return instructions(run("clang-22", *own, *flags, "-S", "src/a.c", "-o-").stdout)


def shown(file="src/a.c", **options):
    return instructions(api.load(file, **options)["last"].assembly)


def test_a_cmake_project_opens_with_no_flags_typed(project, mirviz):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p src/a.c)\n"
        'target_include_directories(p SYSTEM PRIVATE "my include")\ntarget_precompile_headers(p PRIVATE <stddef.h>)\n'
        'target_compile_definitions(p PRIVATE OFFSET=1000 "NAME=\\"a b\\"")\n'
    )
    run("cmake", "-B", "build-size", "-DCMAKE_BUILD_TYPE=MinSizeRel", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1")
    assert shown() == clang_makes("-Os")
    [record] = mirviz("stats", "src/a.c", "--json").records
    assert record["flag_notes"] == [f"The flags come from {project}/build-size/compile_commands.json."]


def test_a_database_runs_nothing_and_writes_nothing(project, mirviz):
    (project / "cc").write_text("#!/bin/sh\ntouch ran\n")
    (project / "cc").chmod(0o755)
    (project / "build/more").write_text("-DOFFSET=1")
    unsafe = [
        "-fplugin=x.so",
        "-fpass-plugin=x.so",
        "-Xclang -load",
        "-Xclang x.so",
        "-mllvm -load=x.so",
        "@more",
        "-B .",
    ]
    outputs = ["-MD", "-MF", "a.d", "-save-temps", "-ftime-trace", "-Werror"]
    database(project, "-O1", *" ".join(unsafe).split(), *outputs, compiler=str(project / "cc"))
    before = set(project.rglob("*"))
    [record] = mirviz("steps", "src/a.c", "--json").records
    assert [option for each in record["unused"] for option in each["options"]] == unsafe
    assert shown() == clang_makes("-O1") and set(project.rglob("*")) == before


def test_the_compiler_s_name_gives_the_target_and_typed_flags_come_last(project):
    database(project, "-O2", compiler="/opt/bin/aarch64-linux-gnu-gcc-12")
    assert shown(flags="-O0") == clang_makes("--target=aarch64-linux-gnu", "-O0")
    assert shown(target="x86-64") == clang_makes("--target=x86_64-linux-gnu", "-O2")


def test_a_command_with_no_level_is_not_optimised(project, mirviz):
    database(project)
    assert shown() == clang_makes() and "-O0" in mirviz("info", "src/a.c").stdout


def test_a_workspace_keeps_the_project_s_flags(project):
    database(project, "-Os")
    api.load("src/a.c").save("work.mirviz")
    (project / "build/compile_commands.json").unlink()
    assert shown("work.mirviz", flags="-O0") == clang_makes("-O0")


@pytest.mark.parametrize("text", ["[{", "{}", '[{"directory": "/", "file": "SOURCE", "command": "cc \'"}]'])
def test_a_damaged_database_is_named(project, mirviz, text):
    (project / "compile_commands.json").write_text(text.replace("SOURCE", str(project / "src/a.c")))
    result = mirviz("info", "src/a.c")
    assert result.exit_code == 2 and "compile_commands.json" in result.stderr


@pytest.mark.parametrize("before", [(), ("--",), ("src/a.c", "--")])
def test_a_pasted_command_works_as_it_is(project, mirviz, before):
    command = "ccache gcc -I 'my include' -DOFFSET=1000 '-DNAME=\"a b\"' -O2 -flto=auto -fno-tree-vrp -fconserve-stack"
    command += " -Wall -Werror -MD -MT a.o -MF a.d -o a.o -c src/a.c"
    files = set(project.rglob("*"))
    [record] = mirviz("steps", "--json", *before, *shlex.split(command)).records
    unused = {option for each in record["unused"] for option in each["options"]}
    assert record["function"] == "scaled" and {"gcc", "-flto=auto", "-fconserve-stack"} <= unused
    assert shown(flags=command) == clang_makes("-O2") and set(project.rglob("*")) == files


def test_an_opencl_kernel_goes_through_clang(mirviz):
    tool("clang-22")
    arguments = (
        CASES / "kernel.cl",
        "--target",
        "amdgcn-amd-amdhsa",
        "--function",
        "k",
        "--json",
        "--",
        "-mcpu=gfx90a",
    )
    assert mirviz("info", *arguments).records[0]["blocks"]


def test_the_command_offered_for_rust_makes_ir_that_opens(project, mirviz):
    (project / "a.rs").write_text("#[inline(never)]\npub fn add_one(x: u32) -> u32 {\n    x + 1\n}\n")
    command, result = re.search(r"`(.*)`, and open (\S+)", mirviz("info", "a.rs").stderr).groups()
    run(*shlex.split(command))
    assert "a::add_one" in mirviz("info", result, "--function", "add_one").stdout
    (project / "Cargo.toml").touch()
    assert "cargo rustc" in mirviz("info", "a.rs").stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.go", "func main() {\n}\n"),
        ("a.py", "import sys\n"),
        ("a.cu", "#include <a.h>\nvoid f() {}\n"),
        ("a.js", "f() {}"),
    ],
)
def test_another_language_gets_a_message_of_its_own(project, mirviz, name, text):
    (project / name).write_text(text)
    assert f"cannot compile a {name[1:]} file" in mirviz("info", name).stderr


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("Circle::area", "geo::Circle::area() const"),
        ("twice", "int geo::twice<int>(int)"),
        ("operator<", "geo::Square::operator<(geo::Square const&) const"),
        ("circ", "geo::Circle::area() const"),
    ],
)
def test_a_function_is_found_by_part_of_its_name(project, mirviz, typed, title):
    (project / "shapes.cpp").write_text(SHAPES)
    assert mirviz("info", "shapes.cpp", "--function", typed).stdout.startswith(f"shapes.cpp: {title} (")


def test_several_candidates_are_listed(project, mirviz):
    (project / "shapes.cpp").write_text(SHAPES)
    result = mirviz("info", "shapes.cpp", "--function", "area")
    assert result.exit_code == 2 and "geo::Square::area()" in result.stderr and "geo::Circle::area()" in result.stderr


def test_pictures_show_demangled_names(project):
    (project / "shapes.cpp").write_text(SHAPES)
    step = api.load("shapes.cpp", "twice")["last"]
    compact, exact = (step.picture(exact=exact).data().decode() for exact in (False, True))
    assert "geo::twice" in compact and "@geo::outside" in compact and "@_ZN3geo7outsideEi" in exact


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"),
        ("_ZN12_GLOBAL__N_11fEv", "f"),
        ("_ZZ4mainENK3$_0clEi", "main::$_0::operator()"),
        ("_Znwm", "operator new"),
        ("_ZlsRSoRK1A", "operator<<"),
        ("_Z3getIPcET_v", "get"),
        ("_ZTV1A", "vtable for A"),
    ],
)
def test_demangled_names_equal_llvm_s(name, short):
    assert demangled(name) == run("llvm-cxxfilt-22", name).stdout.strip()
    assert qualified_name(demangled(name)) == short
