"""The register file: what it shows at one moment, and its two drawings."""
