"""One function's steps through a pipeline, and what happened to each instruction on the way."""
