"""The graph-colouring allocator."""
