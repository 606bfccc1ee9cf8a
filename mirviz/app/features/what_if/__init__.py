"""Trying fewer registers, another allocator, edited code or a register-rich target."""
