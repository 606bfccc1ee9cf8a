"""The built-in register allocators."""
