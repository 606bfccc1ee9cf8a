"""Find and run llc, clang and LLVM's other tools."""
