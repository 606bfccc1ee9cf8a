"""Functions that IR only numbers, such as `@0`."""

import pytest

import mirviz as api
from tests.support.tools import llc, run, tool

IR = """\
target triple = "x86_64-linux-gnu"
@0 = private constant [3 x i8] c"@1\\00"
define i32 @1(i32 %x) {
  %y = xor i32 %x, 1234
  ret i32 %y
}
define i32 @2(i32 %x) {
  %y = call i32 @1(i32 %x)
  %z = or i32 %y, 5678
  ret i32 %z
}
"""


@pytest.fixture
def ir(tmp_path):
    (path := tmp_path / "a.ll").write_text(IR)
    return path


@pytest.mark.parametrize("form", ["ll", "bc", "mir", "old llc"])
def test_each_is_found_by_its_number(ir, form):
    file, options = ir.with_suffix(".ll" if form == "old llc" else f".{form}"), {}
    if form == "bc":
        run("llvm-as-22", ir)
    elif form == "mir":
        run("llc-22", ir, "-stop-after=finalize-isel", "-o", file)
        options = {"passes": "llc:machine-cse"}
    elif form == "old llc":
        options = {"llc": tool("llc-14")}
    for name, constant in (("@1", "1234"), ("2", "5678")):
        last = api.load(file, name, **options)["last"]
        assert constant in last.text and not last.stopped


def test_the_mir_that_is_written_can_be_read_by_llc(mirviz, ir):
    written = mirviz("run", ir, "--step=finalize-isel").stdout
    assembly = llc(written, "x86-64", "-start-after=finalize-isel").stdout
    assert "callq\t__unnamed_1" in assembly and '"@1"' in assembly


@pytest.mark.parametrize("flag", ["-print-changed", "-print-after-all"])
def test_a_log_keeps_them_apart(ir, flag):
    logs = ir.with_name("a.log"), ir.with_name("named.log")
    for log, text in zip(logs, (IR, IR.replace("@1(", "@one(").replace("@2(", "@two(")), strict=True):
        log.write_text(run("llc-22", flag, text=text).stderr)
    assert api.functions(logs[0]) == ["unnamed", "unnamed (2)"]
    for unnamed, named, constant in (("unnamed", "one", "1234"), ("unnamed (2)", "two", "5678")):
        steps = api.load(logs[0], unnamed)
        assert [step.name for step in steps] == [step.name for step in api.load(logs[1], named)]
        assert all(constant in step.text for step in steps)
