"""What the allocators share: register choices, spill costs, spilling, rewriting and the record of decisions."""
