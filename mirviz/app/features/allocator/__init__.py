"""Stepping through a pass's decisions, and colouring by hand."""
