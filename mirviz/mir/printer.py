"""Write functions as .mir text. Whatever no pass touched comes out as it was read, comments aside."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import yaml

from mirviz.mir.function import Block, Function
from mirviz.mir.header import Header
from mirviz.mir.llvm6_syntax import with_percents
from mirviz.mir.reader import Module


class _PlainDumper(yaml.SafeDumper):
    """Header values are all strings; with nothing to tell them from, numbers need no quotes."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def print_module(module: Module, functions: Iterable[Function]) -> str:
    parts = [f"# RUN: {line}\n" for line in module.run_lines]
    if module.ir:
        parts.append(f"{module.ir}\n...\n")
    parts += (print_function(function, module.is_legacy) for function in functions)
    return "".join(parts) or "# No machine functions.\n"  # an empty file would look like a failed write


def print_function(function: Function, legacy: bool = False) -> str:
    header = function.header
    if "name" not in header.values:
        header = Header({"name": function.name, **header.values}, header.texts)
    lines = ["---", *(header.texts.get(key) or _dump(key, value) for key, value in header.values.items())]
    if function.blocks:
        body = "\n\n".join("\n".join(f"  {line}" for line in block_lines(block)) for block in function.blocks)
        lines += ["body: |", with_percents(body) if legacy else body]
    return "\n".join((*lines, "...\n"))


def block_title(block: Block) -> str:
    if block.is_ir:
        return block.label
    label = f".{block.label}" if block.label else ""
    return f"{block.name}{label} ({block.attributes})" if block.attributes else f"{block.name}{label}"


def block_lines(block: Block) -> Iterator[str]:
    yield f"{block_title(block)}:"
    if block.is_ir:
        yield from (f"  {line.text}" for line in block.instructions)
        return
    if not block.successors_inferred:
        weights = [f"(0x{weight:08x})" for weight in block.weights] or [""] * len(block.successors)
        edges = (f"%bb.{number}{weight}" for number, weight in zip(block.successors, weights, strict=True))
        yield f"  successors: {', '.join(edges)}".rstrip()
    if block.live_ins:
        yield f"  liveins: {', '.join(block.live_ins)}"
    for position, instruction in enumerate(block.instructions):
        inside, continued = position in block.bundled, position + 1 in block.bundled
        yield f"{'    ' if inside else '  '}{instruction.text}{' {' if continued and not inside else ''}"
        if inside and not continued:
            yield "  }"


def _dump(key: str, value: Any) -> str:
    flow = None if isinstance(value, list | dict) else False
    return yaml.dump({key: value}, Dumper=_PlainDumper, default_flow_style=flow, sort_keys=False, width=200).rstrip()
