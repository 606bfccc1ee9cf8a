"""A program that demangles each line of its input, and prints an empty line for a name that it cannot.

A name's back-references can stand for terabytes, and the demangler is C++ that cannot be interrupted. So this runs as
a process of its own, which ends if one name takes too much time or memory.
"""

import faulthandler
import sys
from contextlib import suppress

import pycxxfilt

_SECONDS = 3
_MEMORY_BYTES = 256 << 20
_LONGEST = 100_000


def main() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        title = ""
        with suppress(ValueError):
            title = pycxxfilt.demangle(line.strip()) or ""
        faulthandler.cancel_dump_traceback_later()
        print(title if len(title) <= _LONGEST and title.isprintable() else "", flush=True)


if __name__ == "__main__":
    main()
