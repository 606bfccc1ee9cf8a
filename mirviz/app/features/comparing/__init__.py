"""Comparing two runs side by side."""
