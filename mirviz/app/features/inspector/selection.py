"""The inspector, with its first sections: the chosen instruction, value and block, or else the function."""

from collections.abc import Iterator

from mirviz.analysis.flow import flow
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import Inspector, InspectorLink, InspectorSection, Line, site_line
from mirviz.draw.overlays.changes import key_of
from mirviz.draw.shapes import Span
from mirviz.draw.syntax import instruction_spans, value_colour
from mirviz.mir import Function
from mirviz.mir.demangling import demangled
from mirviz.mir.printer import block_title
from mirviz.view.chosen_value import chosen_names, chosen_operands
from mirviz.view.viewpoint import Selection, Viewpoint


def describe_instruction(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    identity, function, before = viewpoint.selection.instruction, viewpoint.function, viewpoint.before
    if identity is None:
        return
    site = viewpoint.site or (before.find(identity) if before else None)
    if site is None:
        yield InspectorSection("Instruction", [("The chosen instruction does not exist at this step.",)])
        return
    is_exact = viewpoint.exact or not function.is_three_address
    lines: list[Line] = [instruction_spans(site.instruction, function, is_exact)]
    for event in viewpoint.step.events:
        if event.subject == identity:
            lines.append((Span(f"{key_of(event).mark} ", key_of(event).colour, True), event.display_text))
            lines += (site_line(function, other) for other in map(function.find, event.related) if other)
    if not (function.is_ir or function.is_exercise) and not function.target.opcode(site.instruction.opcode).known:
        lines.append(("mirviz does not know this opcode, so it assumes that it may do anything.",))
    yield InspectorSection(f"Instruction {site.at}" if viewpoint.site else f"Removed from {site.at}", lines)


def describe_value(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    value, function = viewpoint.selection.value, viewpoint.function
    if value is None:
        return
    names = sorted(chosen_names(viewpoint))
    if not names and value.startswith("$") and viewpoint.selection.instruction is None:
        return  # a register of the register file, which has a section of its own
    facts = [
        (Span(name, value_colour(name), True), Span(f" {function.classes.get(name, '')}", "muted")) for name in names
    ]
    yield InspectorSection(f"Value {value}", facts or [("It does not exist at this step.",)])
    mentions = chosen_operands(viewpoint)
    for title, is_def in (("Defs", True), ("Uses", False)):
        own = [
            (site, i)
            for site, i in mentions
            if site.instruction.operands[i].is_def == is_def and not site.instruction.is_debug
        ]
        if own:
            lines = (
                site_line(
                    function, site, Selection(None, site.id, i, site.instruction.operands[i].name, viewpoint.index)
                )
                for site, i in own
            )
            yield InspectorSection(f"{title} ({len(own)})", lines, len(own))


def describe_block(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    block, function = viewpoint.block, viewpoint.function
    if block is None or viewpoint.selection.instruction is not None:
        return
    shape = flow(function)
    lines: list[Line] = [
        (Span(f"%{block.label}" if block.is_ir else block_title(block)),),
        _blocks("From", function, shape.predecessors[block.number]),
        _blocks("To (inferred)" if block.successors_inferred else "To", function, list(shape.successors[block.number])),
    ]
    if block.number in shape.immediate_dominators:
        lines.append(_blocks("Dominated by", function, [shape.immediate_dominators[block.number]]))
    if loop := shape.innermost_loop.get(block.number):
        lines.append((*_blocks("In the loop of", function, [loop.header]), f" at depth {loop.depth}"))
    yield InspectorSection(f"Block {block.name}", lines)


def describe_function(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if viewpoint.selection:
        return
    function = viewpoint.function
    form = "physical registers only"
    if function.is_ir:
        form = "LLVM IR"
    elif function.has_virtual_registers:
        form = "SSA form" if function.in_ssa else "virtual registers, out of SSA form"
    kind = "An exercise" if function.is_exercise else f"{function.triple or function.target.name} target"
    lines: list[Line] = [
        (Span(demangled(function.name) or function.name, bold=True),),
        ("An interference graph, with no code" if function.is_bare_graph else f"{kind}, {form}",),
    ]
    if loops := flow(function).loops:
        lines.append(_blocks("Loops at", function, [loop.header for loop in loops]))
    yield InspectorSection("Function", [*lines, ("Click a register, an instruction or a block to inspect it.",)])


def _blocks(title: str, function: Function, numbers: list[int]) -> Line:
    links = (
        part for n in numbers[:60] for part in (" ", InspectorLink(f"bb.{n}", Selection(function.by_number[n].id)))
    )
    return title, *links, " nothing" if not numbers else " …" if numbers[60:] else ""


def install(window: Window) -> None:
    window.inspector_sections += [describe_function, describe_instruction, describe_block, describe_value]
    window.add_panel("Inspector", "left-low", lambda: Inspector(window.session, window.inspector_sections), "Ctrl+I")
