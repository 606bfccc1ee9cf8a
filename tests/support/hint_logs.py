"""A small x86 log whose passes make the changes that a test names."""

STORE = "  MOV32mr %0:gr64, 1, $noreg, 0, $noreg, %2:gr32 :: (store (s32) into %ir.p)\n"
LOAD = "  %3:gr32 = MOV32rm %1:gr64, 1, $noreg, 0, $noreg :: (load (s32) from %ir.q)\n"
_FUNCTION = f"""# Machine code for function f: IsSSA, TracksLiveness

bb.0:
  successors: %bb.1, %bb.2
  liveins: $rdi, $rsi, $edx
  %0:gr64 = COPY $rdi
  %1:gr64 = COPY $rsi
  %2:gr32 = COPY $edx
{STORE}{LOAD}  %4:gr32 = ADD32ri %3:gr32(tied-def 0), 6, implicit-def dead $eflags
  %5:gr32 = SUB32rr %4:gr32(tied-def 0), %2:gr32, implicit-def $eflags
  JCC_1 %bb.2, 4, implicit $eflags

bb.1:
  RET 0

bb.2:
  $eax = COPY %5:gr32
  RET 0, $eax

# End machine code for function f.

"""


def log_of(*passes):
    """Each pass is a name and a list of replacements, which it makes in the text that the one before left."""
    text, log = _FUNCTION, ""
    for name, replacements in (("finalize-isel", ()), *passes):
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        log += f"*** IR Dump After A Pass ({name}) on f ***\n{text}"
    return log
