"""The interference graph: its nodes and edges, their positions, and its curved edges."""
