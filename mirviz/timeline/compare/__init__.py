"""Differences between two steps of one timeline, and between two runs."""
