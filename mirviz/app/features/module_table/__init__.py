"""The table of all functions of a module."""
