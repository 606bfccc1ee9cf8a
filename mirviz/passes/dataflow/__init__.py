"""Passes that change nothing, and show how an analysis is worked out by hand."""
