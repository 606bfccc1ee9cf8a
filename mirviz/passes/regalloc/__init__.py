"""What the passes that leave SSA form and the two register allocators share."""
