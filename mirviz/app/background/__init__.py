"""Work that must not block the window: jobs in worker processes, and pictures on one background thread."""
