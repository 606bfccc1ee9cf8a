"""Saving workspaces, and recovering unsaved notes after a crash."""
