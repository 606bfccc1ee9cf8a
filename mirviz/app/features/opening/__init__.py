"""Opening files, functions and samples."""
