"""The control-flow graph: a card for each block, edges between them, and the marks of the overlays."""
