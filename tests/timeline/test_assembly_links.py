"""Lines of assembly are linked to the instructions that llc's own `.loc` directives name."""

import pytest

from tests.support.assembly_links import link_results

# Thread-local data, a jump table, a stack protector, atomics and inline assembly all print as several lines or none.
IR = """
@local = external thread_local global i32
@plain = external global [8 x i32]
declare void @use(ptr)
define i32 @f(i32 %a, ptr %p, double %x) sspreq {
entry:
  %buffer = alloca [100 x i8]
  call void @use(ptr %buffer)
  %t = load i32, ptr @local
  %old = atomicrmw add ptr %p, i32 %t seq_cst
  %n = call i32 asm sideeffect "nop\\0A\\09nop", "=r,0"(i32 %old)
  call void asm sideeffect "", "~{memory}"()
  fence syncscope("singlethread") seq_cst
  switch i32 %a, label %end [i32 0, label %b0  i32 1, label %b1  i32 2, label %b2  i32 3, label %b3  i32 4, label %b1]
b0:
  store i32 %n, ptr @plain
  br label %end
b1:
  %i = fptosi double %x to i32
  br label %end
b2:
  %d = sdiv i32 %n, %t
  br label %end
b3:
  call void @use(ptr @plain)
  br label %end
end:
  %r = phi i32 [0, %entry], [123456789, %b0], [%i, %b1], [%d, %b2], [%n, %b3]
  ret i32 %r
}
"""


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"])
def test_each_line_is_linked_to_the_instruction_that_it_was_printed_from(triple):
    results = list(link_results(IR, triple))
    assert len(results) > 40 and len({place for _, place, _ in results}) < len(results)
    assert [each for each in results if each[1] != each[2]] == []
