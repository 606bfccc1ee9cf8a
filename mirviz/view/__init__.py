"""The view state: the step on show, the selection, and the user's annotations. No Qt."""
