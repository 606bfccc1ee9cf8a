"""LLVM's own pipeline: finding and running llc and clang, and reading what they print.

    log ─▶ records ─▶ snapshots ─▶ steps

`log` finds the dumps without reading them, `history` says which pass made which, and `dump` reads one when it is shown.
"""
