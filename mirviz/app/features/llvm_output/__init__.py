"""What LLVM itself said: its messages, the scheduler's graph, and the reasons of the scheduler and the coalescer."""
