"""Live ranges and pressure: as bars beside the code, and as a chart."""
