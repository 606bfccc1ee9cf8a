"""Widgets and base classes that several features use."""
