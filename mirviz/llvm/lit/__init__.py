"""Read and run LLVM's regression tests as `lit` does, but with no shell and only with harmless tools and flags."""
