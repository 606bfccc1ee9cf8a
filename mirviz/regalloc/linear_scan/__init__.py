"""The linear-scan allocator."""
