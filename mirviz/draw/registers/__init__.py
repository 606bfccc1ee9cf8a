"""The register file: its contents at one instruction, and its compact and full drawings."""
