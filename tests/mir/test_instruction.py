import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirviz.mir import OperandKind, parse_instruction

K = OperandKind


def test_all_the_parts_of_a_line():
    line = parse_instruction(
        "early-clobber %1:gpr64sp, undef %2.sub_32:gpr64 = frame-setup nsw LDRWpre killed %0(tied-def 0), -16,"
        " implicit-def dead $nzcv, debug-location !9 :: (load (s32) from %ir.p, !tbaa !3); a.c:3:7"
    )
    assert (line.opcode, line.flags, line.result_count) == ("LDRWpre", ("frame-setup", "nsw"), 2)
    assert [operand.value for operand in line.defs] == ["%1", "%2.sub_32", "$nzcv"]
    assert [(use.name, use.tied_to, use.flags) for use in line.uses] == [("%0", 0, {"killed"})]
    assert line.operands[3].number == -16
    assert line.attributes == ("debug-location !9",)
    assert (line.memory, line.comment) == ("(load (s32) from %ir.p, !tbaa !3)", "a.c:3:7")


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('INLINEASM &"a; b, c = {d} :: e", 1 /* side, effect */', [K.SYMBOL, K.IMMEDIATE]),
        (
            "JMP64m _, 8, %x, %jump-table.0, $noreg",
            [K.NO_REGISTER, K.IMMEDIATE, K.REGISTER, K.JUMP_TABLE, K.NO_REGISTER],
        ),
        ("B %bb.3.for.cond.cleanup", [K.BLOCK]),
        ("BL target-flags(aarch64-page, aarch64-nc) @f + 8, CustomRegMask($x1,$x2)", [K.SYMBOL, K.MASK]),
        ("CALL <regmask $bh $bl and 3 more...>, csr_64", [K.MASK, K.MASK]),
        ("%0:_(<4 x s32>) = G_FOO intpred(slt), i32 1, shufflemask(0, 1)", [K.REGISTER, K.OTHER, K.IMMEDIATE, K.OTHER]),
        ("DBG_VALUE %stack.0.a.addr, !1, !DIExpression(DW_OP_plus_uconst, 8)", [K.STACK, K.METADATA, K.METADATA]),
        ("CFI_INSTRUCTION offset $rbx, -16", [K.OTHER, K.OTHER]),
    ],
)
def test_operand_kinds(text, kinds):
    line = parse_instruction(text)
    assert line.fault is None
    assert [operand.kind for operand in line.operands] == kinds


def test_equal_lines_are_one_object_even_from_another_process():
    line = parse_instruction("%1 = COPY %0")
    assert parse_instruction("%1 = COPY " + "%0") is line is pickle.loads(pickle.dumps(line))


def test_respelling_one_operand_keeps_the_rest():
    line = parse_instruction("%1:gr32 = nsw ADD32rm killed %0, @g, debug-location !4 :: (load 4)")
    new = line.with_operands({1: line.operands[1].respell("$eax", drop={"killed"}, add={"renamable"})})
    assert new.text == "%1:gr32 = nsw ADD32rm renamable $eax, @g, debug-location !4 :: (load 4)"


@given(st.text(alphabet='%$ab01 ,=:;()<>{}"`/*.!@&_', max_size=40))
def test_any_text_parses_or_has_a_fault_inside_it(text):
    line = parse_instruction(text)
    assert line.text == text
    assert line.opcode if line.fault is None else 0 <= line.fault[0] <= len(text)
