"""As much of LLVM IR as is needed to call a function: types, signatures, attributes and the text of instructions."""
