import pytest

from mirviz.passes import Settings
from mirviz.project.allocator_comparison import compare_allocators
from mirviz.sources import Input, Options, open_source
from tests.support import tools

CROWDED = "void f(volatile long *p) { long a = *p, b = *p, c = *p, d = *p; *p = a; *p = b; *p = c; *p = d; }"


@pytest.mark.parametrize("kind", ["ll", "mir"])
def test_llvms_rows_are_what_llc_reports(kind):
    ir = tools.c_to_ir(CROWDED, "aarch64")
    text = ir if kind == "ll" else tools.ir_to_mir(ir, "-stop-after=finalize-isel")
    source = open_source(Input(f"f.{kind}", text.encode()), Options(settings=Settings(registers=3)))
    rows = {row.allocator: row for row in compare_allocators(source, "f")}
    assert list(rows) == ["color", "linear-scan", "ssa-color", "greedy", "basic"]
    for allocator in ("greedy", "basic"):
        mir = tools.ir_to_mir(ir, "-stress-regalloc=3", f"-regalloc={allocator}", "-stop-after=virtregrewriter")
        assert rows[allocator].totals.numbers["spill"] == mir.count("into %stack.") > 0
    assert all("-stress-regalloc=3" in row.note for row in rows.values())


def test_an_exercise_has_only_the_built_in_rows():
    source = open_source(Input("f.mir", b"name: f\nbody: |\n  bb.0:\n    %a = INPUT\n    RET %a"))
    rows = list(compare_allocators(source, "f"))
    assert [row.totals and row.totals.cost for row in rows] == [0, 0, 0, None, None]
    assert "only real machine code" in rows[-1].note
