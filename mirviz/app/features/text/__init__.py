"""The text panels: the diff between two steps, the final assembly, and the source."""
