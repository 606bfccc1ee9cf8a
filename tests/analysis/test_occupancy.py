import pytest

from mirviz.analysis.register_contents import occupancy
from mirviz.draw.registers.contents import allocated_code
from mirviz.mir import At
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.view.viewpoint import Viewpoint
from tests.checks.test_allocation import BUSY
from tests.support import tools
from tests.support.reading import read_function

CALL = read_function(
    """
name: f
stack:
  - { id: 0, type: spill-slot, size: 8 }
body: |
  bb.0:
    $ecx = COPY $edi
    MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rcx :: (store (s64) into %stack.0)
    CALL64pcrel32 &g, csr_64, implicit-def $al
    $rcx = MOV64rm %stack.0, 1, $noreg, 0, $noreg :: (load (s64) from %stack.0)
    INT3 implicit $al, implicit $rcx
""",
    "x86-64",
)


def labels(holdings):
    return {holding.place: holding.label for holding in holdings}


def test_without_an_allocation_a_value_goes_by_its_def():
    copy, spill, call, reload = (occupancy(CALL).at(At(0, position)) for position in range(4))
    assert (labels(copy.before), labels(copy.after)) == ({"$edi": "entry"}, {"$ecx": "bb.0:0"})
    assert (copy.copy, spill.copy, reload.copy) == (("$edi", "$ecx"), ("$rcx", "%stack.0"), ("%stack.0", "$rcx"))
    assert (spill.reads, spill.writes) == (("$rcx",), ("%stack.0",))
    assert labels(call.after) == {"$al": "bb.0:2", "%stack.0": "bb.0:1"}
    assert "$rcx" in call.overwritten
    assert not {"$rbx", "$rsp"} & set(call.overwritten)


def test_all_that_lives_in_a_register():
    found = [(each.holding.place, each.holding.defs, each.uses) for each in occupancy(CALL).residents("$rcx")]
    assert found == [("$ecx", (At(0, 0),), (At(0, 1),)), ("$rcx", (At(0, 3),), (At(0, 4),))]


def test_before_allocation_values_are_unassigned():
    moment = occupancy(read_function("bb.0:\n %a = COPY $r0\n RET %a, $r1")).at(At(0, 1))
    assert (labels(moment.before), moment.unassigned) == ({"$r1": "entry"}, ("%a",))


def occupancy_at(steps, index):
    return occupancy(*allocated_code(Viewpoint(tuple(steps), index)))


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_each_operand_finds_its_value_in_the_register_that_llvm_wrote_there(target):
    ir = tools.c_to_ir(tools.stb("stb_sprintf"), target)
    source = open_source(Input("a.ll", ir.encode()), Options(llc=tools.tool("llc-22")))
    steps = list(source.steps("stbsp_vsnprintf"))
    rewritten = assigning_step(steps)
    index, compared = steps.index(rewritten), 0
    for site in rewritten.function.sites():
        original = rewritten.allocation.function.find(site.id)
        moments = occupancy_at(steps, index).at(site.at), occupancy_at(steps, index - 1).at(original.at)
        for was, now in zip(original.instruction.operands, site.instruction.operands, strict=False):
            for moment in moments if was.is_virtual and was.reads else ():
                overlap = rewritten.function.target.overlap
                assert [held.values for held in moment.before if overlap(held.place, now.name)] == [(was.name,)]
                compared += 1
    assert compared > 30
    last = steps[-1].function
    named = {
        name
        for site in last.sites()
        for held in occupancy_at(steps, len(steps) - 1).at(site.at).after
        for name in held.values
    }
    assert named
    assert named <= set(rewritten.allocation.registers)


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_each_register_that_finished_code_reads_is_shown_to_hold_something(target):
    tools.tool("llc-22")
    ir = tools.c_to_ir(BUSY, target, "-fno-omit-frame-pointer")
    function = open_source(Input("f.ll", ir.encode()), Options()).step("f", "last").function
    fixed, seen = {"$sp", "$fp", "$xzr", "$wzr", "$rsp", "$rbp", "$rip"}, set()
    for at, _, line in function.sites():
        held = [holding.place for holding in occupancy(function).at(at).before]
        for name in {use.name for use in line.uses if use.reads and not use.is_implicit} - fixed:
            assert any(function.target.overlap(name, place) for place in held), f"{name} at {at}"
            seen.add(name)
    assert target != "aarch64" or {"$x28", "$lr"} <= seen  # each shares a tuple with a reserved register
