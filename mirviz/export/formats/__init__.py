"""One file for each format that a figure can be written in."""
