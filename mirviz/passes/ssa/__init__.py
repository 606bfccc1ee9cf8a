"""Optimisations on SSA form."""
