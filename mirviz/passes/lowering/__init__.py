"""The passes that take a function out of SSA form, and the code that they share with the allocators."""
