"""From a failing compile to the instruction at fault, and from there to a small test."""
