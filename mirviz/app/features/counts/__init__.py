"""Counted copies, spills and reloads."""
