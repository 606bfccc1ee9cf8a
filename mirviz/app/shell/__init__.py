"""The main window, its table of actions, and the graph in its middle."""
