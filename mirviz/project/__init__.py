"""An input, its runs and a timeline for each function. The window, the commands and the API stand on it. No Qt."""
