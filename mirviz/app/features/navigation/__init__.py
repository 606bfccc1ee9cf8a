"""Finding one's way in the graph: zoom and overlays, the keyboard cursor, search and folding."""
