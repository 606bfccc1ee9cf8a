"""Compile a large module in parts, since each dump costs LLVM time in proportion to the whole module."""
