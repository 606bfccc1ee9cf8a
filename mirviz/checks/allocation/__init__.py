"""The allocation checker. It has a data flow of its own, so that it shares no mistake with the allocators."""
