"""How IR spells the name of a global."""

import re

GLOBAL = r'@("[^"\n]*"|[-\w.$]+)'

_ESCAPE = re.compile(rb"\\(\\|[\da-fA-F]{2})")


def unquoted(name: str) -> str:
    r"""Turn a name as IR spells it, `"a\22b"`, into the name as dumps spell it."""
    if not name.startswith('"'):
        return name
    data = _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), name[1:-1].encode())
    return data.decode(errors="replace")
