"""Stepping through the passes and their events."""
