"""The decisions of LLVM's greedy allocator, read from what it prints under `-debug-only=regalloc`."""
