"""One row of figures for each function of a module, and the ranking of two runs by how those figures change."""
