"""Stepping through an allocator's decisions, and colouring by hand."""
