"""Live ranges and register pressure."""
