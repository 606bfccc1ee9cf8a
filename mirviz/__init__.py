"""See what LLVM's back end does to a function, one pass at a time."""
