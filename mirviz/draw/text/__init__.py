"""Long texts that are read from top to bottom: the diff, the assembly and the source."""
