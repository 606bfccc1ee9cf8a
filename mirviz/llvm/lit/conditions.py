"""Evaluate the conditions of `%if`, REQUIRES:, UNSUPPORTED: and XFAIL: for one llc."""

import re
import sys
from functools import cached_property

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.tools import find, output_of
from mirviz.targets import from_triple

_TOKEN = re.compile(r"&&|\|\||[!()]|(?:\{\{.+?\}\}|[\w+=.-])+|\S")
_MOST_TOKENS = 200


class Features:
    """The features that lit would give a build of this llc."""

    def __init__(self, llc: str | None) -> None:
        self._llc = llc

    @cached_property
    def _version(self) -> str:
        return files.decode(output_of([find("llc", self._llc).path, "--version"]) or b"")

    def hold(self, condition: str) -> bool:
        """Evaluate a condition. Raises `MirvizError` if it is malformed or names a feature that is not known."""
        tokens = _TOKEN.findall(condition)[::-1]
        malformed = MirvizError(f"the condition '{condition}' cannot be read")

        def take(token: str) -> bool:
            return bool(tokens and tokens[-1] == token and tokens.pop())

        def either() -> bool:
            values = [both()]
            while take("||"):
                values.append(both())
            return any(values)

        def both() -> bool:
            values = [single()]
            while take("&&"):
                values.append(single())
            return all(values)

        def single() -> bool:
            if take("!"):
                return not single()
            if take("("):
                value = either()
                if take(")"):
                    return value
            elif tokens:
                return self._has(tokens.pop())
            raise malformed

        if len(tokens) > _MOST_TOKENS:
            raise malformed
        value = either()
        if tokens:
            raise malformed
        return value

    def _has(self, feature: str) -> bool:
        if feature in ("*", "true", "default_triple", "object-emission"):
            return True
        if feature == "false":
            return False
        if feature == "asserts":
            return "with assertions" in self._version
        if feature.startswith("system-"):
            return feature == "system-" + {"win32": "windows"}.get(sys.platform, sys.platform)
        if target := re.fullmatch(r"(\w+)-registered-target", feature):
            return any(target[1] in _lit_names(march) for march in re.findall(r"(?m)^ +(\S+) +- ", self._version))
        if feature.startswith("target=") and (triple := re.search(r"Default target: (\S+)", self._version)):
            return _matches(feature, f"target={triple[1]}")
        raise MirvizError(f"mirviz cannot tell whether this build has the feature '{feature}'")


def _lit_names(march: str) -> tuple[str, ...]:
    """Return what lit may call the back end that `llc --version` lists under this name."""
    target = from_triple(march)
    return march, target.quirks.compiler.lit_name, target.tables.backend.lower() if target.tables else ""


def _matches(pattern: str, name: str) -> bool:
    """Compare a name with a pattern that has regular expressions between double braces."""
    pieces = re.split(r"\{\{(.+?)\}\}", pattern)
    expression = "".join(f"(?:{piece})" if index % 2 else re.escape(piece) for index, piece in enumerate(pieces))
    # A repeated group, or many repeats, could take exponential time.
    if re.search(r"\)[*+{]", expression) or len(re.findall(r"[*+{?]", expression)) > 8:
        raise MirvizError(f"the pattern '{pattern}' is too complex")
    try:
        return re.fullmatch(expression, name) is not None
    except re.error:
        raise MirvizError(f"the pattern '{pattern}' cannot be read") from None
