"""A user's own allocator: a plain function that chooses registers and spills, while mirviz does the rest."""
