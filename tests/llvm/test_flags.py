import pytest

from mirviz.llvm.lit.llc_commands import llc_runs
from mirviz.llvm.run.flags import filter_flags, overridden


@pytest.mark.parametrize(
    "flag",
    [
        "-load=./plugin.so",
        "--load-pass-plugin=plugin.so",
        "@options",
        "-mattr=@options",
        "-o=out",
        "-pass-remarks-output=out",
        "-split-dwarf-output=out",
        "-print-changed=dot-cfg",
        "-print-changed-diff-path=sh",
        "-view-isel-dags",
        "-view-edge-bundles",
        "-time-trace",
        "-save-stats",
        "-x86-lvi-load-dot",
        "-print-changed=diff",
        "-basic-block-sections=list",
        "-run-pass=dot-machine-cfg",
        "-passes=function(view-cfg)",
        "-passes=insert-gcov-profiling",
        "-no-such-switch",
        "-x86-prefetch-hints-file=1",
        "-mtriple=a/b",
    ],
)
def test_what_loads_runs_reads_or_writes_is_refused(flag):
    assert filter_flags([flag]) == ((), (flag,))
    assert filter_flags(["-mllvm", flag], for_clang=True).allowed == ()


@pytest.mark.parametrize(
    "flag",
    ["-force-streaming", "-function-sections", "--amdgpu-sdwa-peephole=0", "-mcp-use-is-copy-instr", "-O=2", "-O0"],
)
def test_what_only_changes_the_code_is_allowed(flag):
    assert filter_flags([flag]) == ((flag,), ())


def test_clang_s_flags_have_their_own_list():
    flags = ["-O2", "-D", "N=4", "-fplugin=x.so", "-Xclang", "-load", "-B.", "--config=x", "-mllvm", "-regalloc=basic"]
    assert filter_flags(flags, for_clang=True).allowed == ("-O2", "-DN=4", "-mllvm", "-regalloc=basic")


def test_run_lines_give_only_llc_s_allowed_flags():
    lines = [
        "rm -rf %t && not --crash llc -mtriple aarch64 -load ./x.so \\",
        '  -run-pass "machine-cse" -verify-machineinstrs %s -o %t | FileCheck -mcpu=no %s',
        "opt -O2 %s",
    ]
    assert llc_runs(lines) == [("-mtriple=aarch64", "-run-pass=machine-cse", "-verify-machineinstrs")]


def test_the_user_s_flags_replace_defaults():
    assert overridden(["-O2", "-gline-tables-only", "-fno-inline"], ["-Os", "-g"]) == ("-fno-inline", "-Os", "-g")
