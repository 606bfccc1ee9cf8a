"""The register file."""
