"""Read a bare interference graph, written in Graphviz's DOT.

    graph {
      K = 2
      a [cost=10]
      a -- b -- r1
      a -- c [style=dashed]
    }

A solid edge is an interference, and a dashed or dotted one a move. `r1` is precoloured.
"""

import json
import re
import subprocess
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from mirviz.errors import MirvizError
from mirviz.mir.given_graph import GivenGraph
from mirviz.mir.pasted_text import as_typed
from mirviz.mir.three_address.notation import REGISTER
from mirviz.wording import shortened

SUFFIXES = (".dot", ".gv")
MOST_NODES, MOST_EDGES, MOST_BYTES = 500, 10_000, 1 << 20
_SECONDS = 10
_COMMENT = r"//.*|#.*|/\*(?s:.*?)\*/"
_START = re.compile(rf'(?:\s|{_COMMENT})*+(?i:(?:strict\s++)?(?:di)?graph)\b\s*+(?:\w++|"[^"]*+")?\s*+\{{')
_NAME = re.compile(r"[%$]?(\w[\w'-]{0,39})")
_NO = ("", "false", "no", "0")


def is_dot(text: str, file: str) -> bool:
    return PurePath(file).suffix.lower() in SUFFIXES or bool(_START.match(as_typed(text[:4096])))


@lru_cache(maxsize=8)
def graph_as_mir(text: str, file: str) -> str:
    """Return a .mir text with one function, which has the graph in its header and no code."""
    reader = _DotReader(as_typed(text).replace("\0", " "), file)  # Graphviz would end the line at a NUL
    return reader.graph().as_mir(reader.name)


class _DotReader:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._parsed = self._parse()
        self.name = name if re.fullmatch(r"\w{1,60}", name := self._parsed["name"] or "") else "graph"

    def graph(self) -> GivenGraph:
        nodes, edges = self._parsed["nodes"], self._parsed["edges"]
        if self._parsed["is_directed"]:
            raise self._error("an interference graph has no directions; write 'graph' and 'a -- b'", "digraph")
        if self._parsed["is_too_large"] or len(nodes) > MOST_NODES or len(edges) > MOST_EDGES:
            raise self._error(f"a graph has at most {MOST_NODES} nodes and {MOST_EDGES:,} edges")
        names = {node: self._value_name(node, attributes) for node, attributes in nodes.items()}
        if len({name[1:] for name in names.values()}) < len(names):
            raise self._error("two nodes differ only by a % or a $; rename one")
        if not any(name[0] == "%" for name in names.values()):
            raise self._error("this graph has no node to colour; write an edge such as 'a -- b'")
        interferences, moves = dict[frozenset[str], tuple[str, str]](), dict[frozenset[str], tuple[str, str]]()
        for one, other, attributes in edges:
            if one == other:
                raise self._error(f"{one} has an edge to itself", rf"{re.escape(one)}\W*--\W*{re.escape(one)}")
            ends = names[one], names[other]
            (moves if _is_move(attributes) else interferences).setdefault(frozenset(ends), ends)
        costs = tuple((names[node], self._cost(node, attributes)) for node, attributes in nodes.items())
        return GivenGraph(costs, tuple(interferences.values()), tuple(moves.values()), self._registers())

    def _parse(self) -> dict[str, Any]:
        data = self._text.encode(errors="replace")
        if len(data) > MOST_BYTES:
            raise self._error("a graph's text has at most 1 MB")
        command = (sys.executable, "-P", str(Path(__file__).with_name("dot_parser.py")), str(MOST_NODES + MOST_EDGES))
        try:
            done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise self._error(f"Graphviz did not read this graph within {_SECONDS} s") from None
        complaint = re.search(r"Error: (.*?) in line (\d+)(.*)", done.stderr.decode(errors="replace"))
        if complaint:
            lines = self._text.split("\n")
            line, near = min(max(int(complaint[2]), 1), len(lines)), complaint[3].partition("'")[2][:-1]
            message = shortened(f"this is not DOT: {complaint[1]}{complaint[3]}".strip(), 200)
            raise MirvizError(message, self._file, line, max(lines[line - 1].find(near), 0) + 1, lines[line - 1])
        if done.returncode:
            raise self._error("Graphviz cannot read this as DOT; write a graph such as 'graph { a -- b }'")
        return dict(json.loads(done.stdout))

    def _value_name(self, node: str, attributes: Mapping[str, str]) -> str:
        if not (match := _NAME.fullmatch(node)):
            message = f"a node's name is up to 40 letters, digits, _, - and ', not '{shortened(node, 50)}'"
            raise self._error(message, re.escape(node[:50]))
        keys = ("precoloured", "precolored", "register")
        stated = next((attributes[key] for key in keys if key in attributes), None)
        if stated is not None and stated.lower() not in (*_NO, "true", "yes", "1", node.lower()):
            message = f"a precoloured node is named after its register; write {shortened(stated, 40)} for {node}"
            raise self._error(message, rf"{re.escape(node)}\W*\[")
        is_fixed = node[0] == "$" or REGISTER.fullmatch(node) if stated is None else stated.lower() not in _NO
        return f"${match[1]}" if is_fixed else f"%{match[1]}"

    def _cost(self, node: str, attributes: Mapping[str, str]) -> float:
        if not re.fullmatch(r"[0-9]{1,12}(?:\.[0-9]{1,12})?", cost := attributes.get("cost", "1")):
            message = f"the cost of {node} must be a number such as 10 or 2.5, not '{shortened(cost, 40)}'"
            raise self._error(message, rf"cost\W*{re.escape(cost[:40])}")
        return float(cost)

    def _registers(self) -> int:
        stated = {key.lower(): value for key, value in self._parsed["attributes"].items()}
        count = stated.get("k") or stated.get("registers")
        if count and not re.fullmatch(r"[1-9][0-9]?", count):
            raise self._error("K must be a number from 1 to 99", r"(?:k|registers)\s*=")
        return int(count or 0)

    def _error(self, message: str, near: str = "") -> MirvizError:
        """Locate an error at the first match of `near`, since Graphviz keeps no positions."""
        found = re.search(rf"(?<!\w){near}", self._text, re.IGNORECASE)
        before = self._text[: found.start() if found else 0].split("\n")
        line = self._text.split("\n")[len(before) - 1]
        return MirvizError(message, self._file, len(before), len(before[-1]) + 1, line)


def _is_move(attributes: Mapping[str, str]) -> bool:
    is_broken_line = bool(re.search("dashed|dotted", attributes.get("style", "")))
    return is_broken_line or attributes.get("move", "").lower() not in _NO
