"""The parts of the window. Each shows the session's one viewpoint, and changes it through the session."""
