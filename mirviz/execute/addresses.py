"""Where everything lies in the emulator. All that a linker places is below 2 GB, so that every code model works."""

PAGE = 0x1000

#: One slot for each function outside the module. Running a slot calls back into Python.
HOST = 0x0100_0000
#: One jump for each function of the module, which gives it the same address in every build.
ENTRIES = 0x0140_0000
SLOT_BYTES = 16
CODE = 0x0200_0000
GOT = 0x0F00_0000
CONSTANTS = 0x1000_0000
#: The first page of the variables is the thread's control block.
VARIABLES = THREAD_POINTER = 0x3000_0000
#: Where a harness and Python exchange arguments and results.
MAILBOX = 0x7000_0000
MAILBOX_BYTES = 0x8000
MAILBOX_SLOT_BYTES = 64
#: Arbitrary bytes, which an instrumented build uses in place of undefined values.
NOISE = MAILBOX + MAILBOX_BYTES
NOISE_BYTES = 0x2000
#: One byte for each block of a build that marks the blocks it reaches.
COVERAGE = 0x7100_0000
#: One word for each value that such a build records. See `comparisons`.
RECORDED = 0x7200_0000

#: Generated pointers are `region << 32` plus a little, so that both halves also serve as small integers.
REGIONS = range(1, 25)
ARGUMENT_REGIONS = range(0x100, 0x108)
HEAP = 0x200 << 32
#: Addresses in this range that are not mapped are mapped on first touch.
FIRST_TOUCH = range(1 << 31, 0x7F00 << 32)

#: The stack lies at the end of this range. An instrumented build keeps its stack variables at the start.
STACK = range(0x7FFC_5A00_0000, 0x7FFC_5B00_0000)
