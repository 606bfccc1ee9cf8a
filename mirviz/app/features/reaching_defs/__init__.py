"""Reaching definitions and code motion in the inspector."""
