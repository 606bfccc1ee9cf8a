"""What the allocators share: register choices, spill costs, rounds, spilling and rewriting."""
