"""Each view as plain nodes and edges, for DOT. A view that is a chart becomes one node that holds its table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from mirviz.analysis.flow import flow
from mirviz.analysis.live_ranges import ranges
from mirviz.analysis.phi_webs import phi_webs
from mirviz.draw.bare_names import bare_spans
from mirviz.draw.cfg.card import Card
from mirviz.draw.cfg.edges import BUNDLED
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.interference.graph import interference_graph_at
from mirviz.draw.marks import Marks
from mirviz.draw.overlays.changes import REMOVED
from mirviz.draw.picture import LegendKey
from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.registers.rows import ValueStatus
from mirviz.draw.schedule.region import CRITICAL, drawn_region
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.syntax import instruction_spans, value_colour
from mirviz.draw.views import picture_of
from mirviz.draw.views.schedule import NO_REGIONS
from mirviz.draw.views.worksheet import NO_TABLE
from mirviz.draw.worksheet.tree import FRONTIER_KEY, TREE_EDGE, frontier_text, known_tree
from mirviz.errors import MirvizError
from mirviz.mir.three_address.printer import as_written, shown_sentence
from mirviz.passes.edit import Refusal
from mirviz.view.chosen_decision import filled_table, register_colours
from mirviz.view.viewpoint import ORTHOGONAL, Viewpoint


class DotLine(NamedTuple):
    spans: Spans
    tint: str | None = None
    struck: bool = False
    #: The ids of the blocks and instructions, and the names of the values and places, that it shows.
    subjects: Collection[int | str] = ()
    #: The lines of the user's note, which stands in a frame under it.
    note: Sequence[str] = ()


class DotNode(NamedTuple):
    name: str
    lines: list[DotLine]
    colour: str = "border"
    dashed: bool = False
    #: What the node as a whole stands for, as for a line.
    subjects: Collection[int | str] = ()


class DotEdge(NamedTuple):
    source: str
    target: str
    kind: LegendKey
    label: str = ""
    #: The numbers of the lines at which it starts and ends; None for the whole node.
    lines: tuple[int | None, int | None] = (None, None)
    #: Whether it has a say in the nodes' ranks.
    is_constraint: bool = True


@dataclass(frozen=True)
class DotGraph:
    nodes: list[DotNode]
    edges: list[DotEdge] = field(default_factory=list)
    keys: list[LegendKey] = field(default_factory=list)
    #: Graphviz's own graph attributes.
    settings: Mapping[str, str] = field(default_factory=dict)


def _only(text: str) -> DotGraph:
    return DotGraph([DotNode("message", [DotLine((Span(text, "muted"),))])])


def _cfg(viewpoint: Viewpoint) -> DotGraph:
    picture = picture_of("cfg", replace(viewpoint, listing=False, layout=ORTHOGONAL))
    if not isinstance(picture, GraphPicture):
        return _only(f"{viewpoint.function.name} has no body.")
    marks, names, nodes = picture.marks, {}, []
    for node, card in picture.cards.items():
        is_stub = card.kind == "stub"
        names[node] = f"{'from' if node % 2 else 'to'} {card.block.name}" if is_stub else card.block.name
        in_loop = card.block.number in picture.flow.innermost_loop and not is_stub
        colour = marks.outlines.get(node) or ("loop" if in_loop else "border")
        nodes.append(DotNode(names[node], list(_card_lines(card, marks)), colour, is_stub, (node,)))
    edges = [DotEdge(names[a], names[b], *picture.kind(a, b)) for a, b in picture.graph.edges]
    return DotGraph(nodes, edges, [key for key in picture.legend if key is not BUNDLED])


def _card_lines(card: Card, marks: Marks) -> Iterator[DotLine]:
    yield DotLine((*card.title, Span(" "), *card.badge), "border")
    every = range(len(card.rows))
    # DOT cannot draw a bracket round several lines, so characters stand for it.
    brackets = {
        index: "[" if len(rows) == 1 else "┌" if index == rows.start else "└" if index == rows[-1] else "│"
        for _, rows in card.bundles(every)
        for index in rows
    }
    for index, row in enumerate(map(card.row, every)):
        subject = row.id if row.instruction and row.id is not None else -1
        is_ghost = row.instruction is not None and row.position is None
        sign = (REMOVED.mark, REMOVED.colour) if is_ghost else marks.signs.get(subject, (" ", "ink"))
        tint = REMOVED.colour if is_ghost else marks.tints.get(subject) or marks.outlines.get(subject)
        lit = marks.highlights(subject, row.instruction) if row.instruction and not is_ghost else {}
        for number, line in enumerate(row.lines):
            spans = (s._replace(colour=lit[s.operand][0], bold=True) if s.operand in lit else s for s in line)
            margin = f"{' ' if number else sign[0]}{brackets.get(index, ' ')}"
            yield DotLine((Span(margin, sign[1], True), *spans), tint, is_ghost, [subject] * (not number))


def _phi_web(viewpoint: Viewpoint) -> DotGraph:
    function = viewpoint.function
    arm, copy = LegendKey("arm of a PHI, with its block", "phi", "arrow"), LegendKey("copy", "muted", "dashed-arrow")
    nodes: dict[str, DotNode] = {}
    edges = []
    for web in phi_webs(function):
        for name, site in {**web.feeds, **web.members}.items():
            spans = (
                instruction_spans(
                    site.instruction, function, viewpoint.exact, hide_classes=viewpoint.state.hide_classes
                )
                if site
                else (Span(name),)
            )
            where = DotLine((Span(f"at {site.at}" if site else "no single def", "muted"),))
            colour, subjects = "phi" if site and site.instruction.is_phi else "border", [site.id] if site else []
            nodes[name] = DotNode(name, [DotLine(spans), where], colour, subjects=(name.partition(".")[0], *subjects))
        for source, result, block in web.links:
            edges.append(
                DotEdge(source, result, copy) if block is None else DotEdge(source, result, arm, f"bb.{block}")
            )
    if not nodes:
        return _only("There are no PHIs at this step.")
    return DotGraph(list(nodes.values()), edges, list(dict.fromkeys(edge.kind for edge in edges)), {"rankdir": "LR"})


def _live_ranges(viewpoint: Viewpoint) -> DotGraph:
    found = ranges(viewpoint.function)

    def place(tick: int) -> str:
        at = found.at(tick // 2)
        return str(at) if at.position >= 0 else f"bb.{at.block}"

    names = [*found.values, *found.slots] if found.values else [*found.physical, *found.slots]
    width = max(map(len, names), default=0)
    lines = [DotLine((Span("Where each value is live, first to last", "ink", True),))]
    for name in names:
        spans = ", ".join(f"{place(start)} – {place(end - 1)}" for start, end in found.segments(name))
        title = Span(as_written(name, viewpoint.function).ljust(width + 2), value_colour(name))
        lines += [DotLine((title, Span(spans)), subjects=(name,))] if spans else []
    return DotGraph([DotNode("live ranges", lines)])


def _interference(viewpoint: Viewpoint) -> DotGraph:
    try:
        graph = interference_graph_at(viewpoint)
    except Refusal as refusal:
        raise MirvizError(f"there is too much to draw: {refusal}") from None
    if not graph:
        return _only("There is no interference graph at this point.")
    names = [name for name in graph.names if graph.node_of(name) == name]
    shown = partial(shown_sentence, function=viewpoint.function)
    order, nodes = {name: number for number, name in enumerate(names)}, []
    colours = register_colours(graph.registers.values(), viewpoint.function.target)
    for name in names:
        lines, register = (
            [DotLine((Span(shown(" ".join(graph.members(name))), "ink", True),))],
            graph.registers.get(name),
        )
        is_away = name[0] == "%" and not register and (name in graph.spilled or not graph.in_graph(name))
        if register or is_away:
            away = "spilled" if name in graph.spilled else "on the stack"
            lines.append(DotLine((Span(shown(register or away)),), colours.get(register or "")))
        nodes.append(DotNode(name, lines, colours.get(register or "", "border"), is_away, graph.members(name)))
    together, copy = LegendKey("live at the same time", "taken", "line"), LegendKey("copy", "copy", "dashed-line")
    edges = [DotEdge(a, b, together) for a in names for b in sorted(graph.neighbours(a)) if order[a] < order.get(b, -1)]
    edges += [DotEdge(one, other, copy) for one, other, _ in graph.links(order)]
    settings = {"layout": "neato", "overlap": "false", "sep": "+18", "outputorder": "edgesfirst"}
    return DotGraph(nodes, edges, list(dict.fromkeys(edge.kind for edge in edges)), settings)


def _registers(viewpoint: Viewpoint) -> DotGraph:
    if not viewpoint.function.blocks:
        return _only(f"{viewpoint.function.name} has no body.")
    contents = register_file_contents(viewpoint)
    words = {ValueStatus.NEW: " (new)", ValueStatus.OVER: " (no longer)"}
    lines = [DotLine(contents.heading, "border")]
    for title, rows in contents.banks.items():
        lines += [DotLine((Span(title, "ink", True),))] if rows else []
        for row in rows:
            held = (f"{' '.join(t.holding.values) or t.holding.label}{words.get(t.status, '')}" for t in row.row_values)
            spans = Span(row.name.ljust(11), "physical"), Span(", ".join(held) or "·", "virtual")
            values = (name for each in row.row_values for name in each.holding.values)
            subjects = (row.name, *(cell.register for cell in row.cells), *values)
            lines.append(DotLine(bare_spans(spans, viewpoint.function), subjects=subjects))
    if contents.unassigned:
        spans = Span(f"{contents.unassigned_title}: ", "ink", True), Span(" ".join(contents.unassigned), "virtual")
        lines.append(DotLine(bare_spans(spans, viewpoint.function), subjects=contents.unassigned))
    return DotGraph([DotNode("registers", lines)])


def _schedule(viewpoint: Viewpoint) -> DotGraph:
    if not (drawn := drawn_region(viewpoint)):
        return _only(NO_REGIONS)
    nodes = [DotNode("region", [DotLine(drawn.heading)], "card")]
    for number, node in drawn.nodes.items():
        lines = [DotLine(line, "moved" if node.is_moved else None) for line in node.lines]
        site = node.site
        subjects: list[int | str] = [site.id, *(each.name for each in site.instruction.defs)] if site else []
        nodes.append(DotNode(f"SU{number}", lines, CRITICAL.colour if node.is_critical else "border", False, subjects))
    edges = [DotEdge(f"SU{source}", f"SU{target}", *style) for (source, target), style in drawn.edges.items()]
    return DotGraph(nodes, edges, drawn.keys)


def _dominators(viewpoint: Viewpoint) -> DotGraph:
    function, known = viewpoint.function, known_tree(viewpoint)
    edge, nodes = LegendKey(TREE_EDGE.meaning, TREE_EDGE.colour, "line"), []
    for block in (block for block in function.blocks if block.number in flow(function).reachable):
        lines = [DotLine((Span(as_written(block.name, function), "ink", True),))]
        if (names := known.frontiers.get(block.number)) is not None:
            lines.append(DotLine((Span(frontier_text(names, function, len(names)), "phi" if names else "faint"),)))
        nodes.append(DotNode(block.name, lines, subjects=(block.id,)))
    edges = [DotEdge(f"bb.{known.parents[n]}", f"bb.{n}", edge) for n in function.by_number if n in known.parents]
    return DotGraph(nodes, edges, [edge, FRONTIER_KEY]) if nodes else _only(f"{function.name} has no body.")


def _table(viewpoint: Viewpoint) -> DotGraph:
    if not (table := filled_table(viewpoint)):
        return _only(NO_TABLE)
    columns = [[table.sheet.heading, *(row.label for row in table.sheet.rows)]]
    for sheet, cells in table.rounds:
        for number, column in enumerate(sheet.columns):
            found = (cells.get((row, number)) for row in range(len(sheet.rows)))
            title = f"{sheet.title}: " * column.is_of_round + column.title
            columns.append([title, *(" ".join(cell.items) or "∅" if cell else "" for cell in found)])
    columns = [[as_written(text, viewpoint.function) for text in column] for column in columns]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    heading, *texts = ("   ".join(row) for row in zip(*padded, strict=True))
    subjects = ((row.label,) if row.subject is None else (row.subject,) for row in table.sheet.rows)
    lines = [DotLine((Span(text),), subjects=own) for text, own in zip(texts, subjects, strict=True)]
    return DotGraph([DotNode("table", [DotLine((Span(heading, bold=True),)), *lines])])


GRAPHS: dict[str, Callable[[Viewpoint], DotGraph]] = {
    "cfg": _cfg,
    "phi-web": _phi_web,
    "live-ranges": _live_ranges,
    "interference": _interference,
    "registers": _registers,
    "schedule": _schedule,
    "dominators": _dominators,
    "table": _table,
}
