"""The main window, its session, its actions, and the graph in its middle."""
