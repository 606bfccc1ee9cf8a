"""The export dialog: a form that gives a Figure, a preview of it, and the command that makes the same bytes."""
