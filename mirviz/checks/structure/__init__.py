"""Checks of one function on its own: branches, SSA form, and that each register that is read holds a value."""
