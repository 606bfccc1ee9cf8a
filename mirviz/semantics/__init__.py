"""What an instruction reads, writes, copies and spills, where control leaves a block, and what is reserved."""
