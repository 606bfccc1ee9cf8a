"""Follow an instruction, a block or a value through the steps of a timeline."""
