"""Read the reasons that LLVM's scheduler and coalescer print under `-debug-only`, and put them in their steps."""
