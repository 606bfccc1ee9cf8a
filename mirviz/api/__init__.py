"""The Python API: a thin and stable face on the rest. Places and values go in and come out as MIR spells them."""
