"""Make a function of the MIR that a test shows."""

from mirviz.mir.reader import Module


def read_function(text, target=None):
    """The first function of a .mir file, or of bare blocks."""
    return next(Module(text, target=target).functions())
