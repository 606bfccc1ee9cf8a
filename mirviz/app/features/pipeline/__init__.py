"""Choosing what is run, and running it again when a file changes."""
