"""The Python API, a thin and stable layer over `project`. Places and values are strings, spelled as in MIR."""
