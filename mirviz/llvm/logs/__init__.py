"""Read what a compiler prints: its dumps, banners, errors and assembly."""

DUMP_START = b"# Machine code for function "
DUMP_END = b"# End machine code for function "
