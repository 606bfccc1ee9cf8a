import textwrap

import pytest

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.mir.edges import omitted_table_targets
from mirviz.mir.printer import print_function, print_module
from mirviz.mir.reader import Module
from tests.support.reading import read_function

DIAMOND = """\
# RUN: llc -mtriple=aarch64 -run-pass=none %s
---
name: f
somethingNew: { kept: [as, is] }
body: |
  bb.2.entry (align 16):
    liveins: $w0, $q1:0x3
    ; CHECK: %9 = NOTHING café
    CBZW $w0, %bb.5
  bb.3:
    BUNDLE implicit-def $w0 {
      $w0 = MOVi32imm 1
      B %bb.5
    }
  bb.4:
  bb.5:
    RET_ReallyLR
...
"""


def shape(function):
    return [(block.number, len(block.instructions), block.successors) for block in function.blocks]


def test_omitted_successors_are_inferred_as_llvm_does():
    function = read_function(DIAMOND)
    assert function.target.name == "aarch64"
    # LLVM looks for block operands only on a bundle's head, and for a barrier anywhere in it.
    assert shape(function) == [(2, 1, (5, 3)), (3, 3, ()), (4, 0, (5,)), (5, 1, ())]


def test_printing_keeps_all_that_was_read():
    module = Module(DIAMOND)
    printed = print_module(module, module.functions())
    kept = [line for line in DIAMOND.splitlines() if "CHECK" not in line]
    assert [line for line in printed.splitlines() if line] == kept


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("latin-1"),
        lambda text: f"Hi, this fails:\n```\n{text.removesuffix('...' + chr(10))}```\nThanks,\nA.\n".encode(),
        lambda text: textwrap.indent(text, "> ", lambda line: True).encode(),
        lambda text: textwrap.indent(text, "+", lambda line: True).encode(),
        lambda text: textwrap.indent(text, "    ").encode(),
        lambda text: text.replace("---\n", "").replace("  ", "\t").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save):
    function = read_function(files.decode(save(DIAMOND)))
    assert (function.name, function.target.name, function.blocks) == ("f", "aarch64", read_function(DIAMOND).blocks)


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("%1 = ADDWrr %0 %0", 19, "expected a comma"),
        ("%1 = ", 9, "expected an opcode"),
        ("3 = COPY %0", 5, "expected a register"),
        ("B %bb.9", 7, "no block bb.9"),
        ("FOO %0, , %1", 13, "expected an operand"),
        ('BL &"never', 9, "never closed"),
        ("successors: 7", 17, "expected a block"),
        ("}", 5, "closes no bundle"),
        ("bb.0:", 5, "defined twice"),
    ],
)
def test_unreadable_text_is_located_and_spares_the_other_functions(line, column, cause):
    module = Module(f"name: bad\nbody: |\n  bb.0:\n    {line}\n---\nname: good\nbody: |\n  bb.0:\n    RET\n", "x.mir")
    with pytest.raises(MirvizError, match=f"^x.mir:4:{column}: .*{cause}") as raised:
        module.function("bad")
    assert line.strip() in raised.value.report
    assert shape(module.function("good")) == [(0, 1, ())]


def test_a_broken_or_bottomless_header_is_located():
    with pytest.raises(MirvizError, match=r":3:\d+: .*not valid YAML"):
        read_function("name: f\nregisters:\n  - { id: 0, class: ] }\nbody: |\n  bb.0:\n")
    with pytest.raises(MirvizError, match=r":2:\d+: .*nested over the limit"):
        read_function(f"name: f\nstack: {'[' * 500}\n")


def test_llvm_6_registers_are_physical_and_print_as_they_were():
    module = Module("name: f\nbody: |\n  bb.0:\n    %0 = COPY %edi\n    CALL64pcrel32 $memcpy, implicit %rsp\n")
    function = module.function("f")
    assert [use.name for line in function.instructions() for use in line.uses] == ["$edi", "$rsp"]
    assert "CALL64pcrel32 $memcpy, implicit %rsp" in print_module(module, [function])


def test_an_exercise_with_made_up_opcodes_keeps_its_names_virtual():
    function = read_function("bb.0:\n  %x1 = CONST 1\n  JZ %x1, %bb.2\nbb.1:\n  RET %x1\nbb.2:\n  JMP %bb.0\n")
    assert not function.target.known and function.has_virtual_registers
    assert shape(function) == [(0, 2, (2, 1)), (1, 1, ()), (2, 1, (0,))]
    assert read_function(print_function(function)).blocks == function.blocks


def test_jump_table_edges_that_the_file_omits_are_not_successors(reviews):
    function = read_function((reviews / "opt_phis2.mir").read_text())
    assert function.by_number[9].successors == ()
    assert omitted_table_targets(function, function.by_number[9]) == [3, 2, 1, 4]
