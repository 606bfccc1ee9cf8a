"""Running the function as it is at the step in view, and stepping through that run."""
