"""The inputs in tests/cases. Each is a small program, MIR file or log that is easy to get wrong."""

from pathlib import Path

CASES = Path(__file__).parent.parent / "cases"
