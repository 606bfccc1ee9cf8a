"""Running one of LLVM's tests, and following a failed CHECK line to its instruction."""
