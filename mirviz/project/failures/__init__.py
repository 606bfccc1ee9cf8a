"""Find the function and step that a compile fails at, and make a small test of it."""
