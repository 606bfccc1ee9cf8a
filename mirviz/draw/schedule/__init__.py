"""A scheduling region: what is shown of it, and its forms as a graph and as a list."""
