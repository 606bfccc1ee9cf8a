"""Where the bundled data lives, and how users' files are read and written."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout has it beside the package.
_DATA = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _DATA / "resources"
SAMPLES = _DATA / "samples"
