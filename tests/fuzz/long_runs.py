"""Look for patterns that backtrack: `python -m tests.fuzz.long_runs`.

A long run of each token is put at each `^` of a small .mir file, an exercise and a log. Where reading then takes far
more than linear time, or fails, the line of the reader that was running is listed.
"""

import re
import signal
import sys
import time
from contextlib import suppress
from itertools import product

from mirviz.errors import MirvizError
from mirviz.llvm.names import defined_functions
from mirviz.sources import Input, open_source

_LENGTH = 200_000
_SLOW_SECONDS = 2
_TOKENS = (
    *' \t\n1a.-_"`(){}[<>,:=;#%$!*+|\\/',
    "a ",
    "A ",
    "1 ",
    "a: ",
    "/*",
    "()",
    "(a) ",
    " (",
    "%a",
    "\n ",
    "\n\n ",
    "dead ",
)
_PHRASES = (
    *(
        "bb.0",
        "\nbb.0:",
        "```\n",
        "@@ -1 +1 @@\n",
        "\n---",
        "\na: b",
        "\x1b[",
        "\x1b_",
        "\n  successors: %bb.0",
        "RUN: llc ",
    ),
    *(
        "*** IR Dump After ",
        "*** Bad machine code: ",
        "Running pass '",
        "' on function '",
        "error: ",
        "define ",
        " on ",
    ),
)
_MIR = """\
# RUN: llc -mtriple=aarch64^ %s^
--- |
  define ^void @f^() { ret void }
  ^!0 = ^!DILocation(^line: 1^, scope: !1)
  !1 = !DIFile(filename: "^a.c")
^...
^name: f^
registers:^
  - { id: 0^, class: gpr32^ }
body: ^|
  ^bb.0^.a^ (align 4^)^:
    successors: ^%bb.0^(1^)
    liveins: $w0^
    ^%0^:gpr32^ = ^FOO^ ^%0^(^s32), @a^ + 1, i32 ^1, <mcsymbol ^a>, !^1, debug-location !0 :: ^(load 4)^
^"""
_EXERCISE = "^bb.0^:\n  ^%a = FOO ^%b\n^"
_LOG = """\
^*** IR Dump After ^X (^x) on ^f ***
^# Machine code for function ^f: ^IsSSA
Frame Objects:
^  fi#0: ^size=4^, at location [SP^]
%jump-table.0:^ %bb.0
Function Live Ins: ^$edi in %0^

^0B\tbb.0^.a (^align 4^):
  successors: ^%bb.0(^0x1)
16B\t  ^%0:gr32 = COPY ^$edi; ^a.c:1:2^

# End machine code for function f.
^
*** Bad machine code: ^a ***
- ^function: ^f
- instruction: ^%0 = COPY $edi
LLVM ERROR: ^a
Stack dump:
1.\tRunning pass '^X' on function '@^f'
^"""


def _read(text):
    with suppress(MirvizError):
        defined_functions(text)
        source = open_source(Input("-", text.encode()))
        for name in source.names()[:2]:
            for line in source.first(name).instructions():
                source.debug_info.location(line)
            source.suggested_options  # noqa: B018
        if source.language == "log":
            list(source.steps(source.names()[0]))


def _stop(number, frame):
    while "/mirviz/" not in frame.f_code.co_filename:
        frame = frame.f_back
    raise TimeoutError(f"{frame.f_code.co_filename.rpartition('/mirviz/')[2]}:{frame.f_lineno}")


def main():
    signal.signal(signal.SIGPROF, _stop)
    slow, tried = {}, 0
    for sample in (_MIR, _EXERCISE, _LOG):
        _read(sample.replace("^", ""))
        for place, token in product([m.start() for m in re.finditer(r"\^", sample)], (*_TOKENS, *_PHRASES)):
            before, after = sample[:place].replace("^", ""), sample[place:].replace("^", "")
            tried += 1
            signal.setitimer(signal.ITIMER_PROF, _SLOW_SECONDS)
            try:
                _read(before + token * (_LENGTH // len(token)) + after)
            except Exception as error:
                if repr(error)[:90] not in slow:
                    slow[repr(error)[:90]] = True
                    print(f"{error!r:.90}: {token!r} after {before[-25:]!r}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{tried:,} inputs in {time.process_time():.0f} s; {len(slow)} places are slow or fail")
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()
