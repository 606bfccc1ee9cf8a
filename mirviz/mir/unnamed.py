"""Give a name to each function that IR only numbers, such as `@0`.

llc prints such a function with an empty name, so its dumps cannot be told apart or filtered, and it cannot read the
MIR back. In assembly it calls them `__unnamed_N`, and so does mirviz.
"""

import re

PREFIX = "__unnamed_"
#: For a function whose number is not known either, as in a log.
UNNAMED = "unnamed"

_DEFINITION = re.compile(r"^[ \t]*+define\b([^@\n]*+)@(\d++)\s*+\(", re.MULTILINE)
_NUMBERED_GLOBAL = re.compile(r'"[^"\n]*"|@(\d++)(?![-\w.$])')
_EMPTY_NAME = re.compile(r"""^(name:[ \t]*+)(?:''|"")""", re.MULTILINE)


def with_names(text: str) -> str:
    """Return IR or a .mir file with `@3` as `@__unnamed_3`, if it defines a numbered function.

    Variables are renamed too, since older releases allow no gaps in the numbers.
    """
    if "define" not in text or not (found := _DEFINITION.findall(text)):
        return text
    numbers = (number for linkage, number in found if "available_externally" not in linkage)
    text = _NUMBERED_GLOBAL.sub(lambda match: f"@{PREFIX}{match[1]}" if match[1] else match[0], text)
    return _EMPTY_NAME.sub(lambda match: f"{match[1]}{PREFIX}{n}" if (n := next(numbers, "")) else match[0], text)


def numbered_title(name: str) -> str:
    """Return `@3` for `__unnamed_3`, and nothing for any other name."""
    return f"@{name[len(PREFIX) :]}" if name.startswith(PREFIX) and name[len(PREFIX) :].isdecimal() else ""
