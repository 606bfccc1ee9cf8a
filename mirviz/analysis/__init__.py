"""Analyses of one function: control flow, block frequencies, liveness, reaching definitions and counts."""
