"""The register allocators, a folder each. Their table is `timeline.allocators`, since lower packages read it too."""
