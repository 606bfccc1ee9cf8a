"""DOT: a view's nodes and edges, for Graphviz to lay out anew and for the user to edit.

All text goes into HTML-like labels, where only XML's characters and the backslash need care.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span, Spans
from mirviz.draw.theme import Theme
from mirviz.errors import MirvizError
from mirviz.export.captions import title_parts
from mirviz.export.document import ExportDocument
from mirviz.export.figure import MERGED
from mirviz.export.folding import folded, merged
from mirviz.export.formats.dot_annotations import annotated_graph
from mirviz.export.formats.dot_graphs import GRAPHS, DotGraph, DotNode
from mirviz.export.formats.svg import escape_xml

_ARROWS = {
    "hollow-arrow": ('arrowhead="empty"', "─▷"),
    "dashed-arrow": ('style="dashed"', "╌▶"),
    "thick-arrow": ('penwidth="2.2"', "━▶"),
    "arrow": ("", "─▶"),
    "user-arrow": ('style="dotted" penwidth="1.8" dir="both" arrowtail="dot" arrowhead="vee"', ""),
    "line": ('dir="none"', "──"),
    "dashed-line": ('dir="none" style="dashed"', "╌╌"),
}


def write_dot(document: ExportDocument) -> bytes:
    figure, theme, (scene,) = document.figure, document.theme, document.scenes
    if unknown := [view for view in figure.views if view not in GRAPHS]:
        raise MirvizError(f"the {unknown[0]} view has no form in DOT; write it as SVG, PDF or PNG")
    for option in ("width", "height"):
        if getattr(figure, option):
            document.remarks.append(f"Graphviz sizes a DOT file itself, so {document.spell(option)} has no effect")
    scene = merged(scene) if figure.arrange == MERGED else scene
    scene = folded(scene, 1) if figure.fold_unchanged else scene
    drawn = [annotated_graph(GRAPHS[p.view](p.viewpoint), p.viewpoint, p.view == "cfg") for p in scene.panes]
    graphs = [graph for graph, _ in drawn]
    if "cfg" not in figure.views:
        document.check_annotations(scene, [shown for _, shown in drawn])
    name, subtitle = title_parts(figure, scene)
    words: list[Spans] = [(Span(name, "ink", True), Span(f"  {subtitle}", "muted"))] if name else []
    words += [(Span(text),) for text in scene.caption]
    words += [(Span(text, "muted"),) for text in scene.cautions]
    keys = dict.fromkeys(key for graph in graphs for key in graph.keys if figure.legend)
    words += [tuple(span for key in keys for span in _key(key))] if keys else []
    font = f'fontname="Courier" fontsize="10" fontcolor="{theme["ink"]}"'
    rows = "".join(f'<tr><td align="left">{_spans(line, theme)}</td></tr>' for line in words)
    heading = f' label=<<table border="0" cellpadding="3">{rows}</table>>' if words else ""
    lines = [
        "digraph figure {",
        f'  graph [{font} bgcolor="{theme["page"]}" labelloc="t" labeljust="l" pad="0.15"{heading}];',
        *(f'  graph [{name}="{value}"];' for name, value in graphs[-1].settings.items()),
        f'  node [{font} shape="plain"];',
        f'  edge [{font} arrowsize="0.7"];',
    ]
    if len(graphs) == 1:
        lines += _statements(graphs[0], "", theme)
    else:
        for pane, graph in zip(scene.panes, graphs, strict=True):
            side = "before" if pane.is_before else "after"
            side += f"_{figure.views.index(pane.view) + 1}" if figure.views[1:] else ""
            heading = _spans((Span(pane.heading, "ink", True),), theme)
            lines += [f"  subgraph cluster_{side} {{", f'    label=<{heading}>; color="{theme["border"]}";']
            lines += [*(f"  {line}" for line in _statements(graph, f"{side} ", theme)), "  }"]
    return "\n".join([*lines, "}", ""]).encode()


def _statements(graph: DotGraph, prefix: str, theme: Theme) -> Iterator[str]:
    def quoted(name: str) -> str:
        name = f"value {name}" if name.startswith("%") else name  # Graphviz keeps names with that sign for itself
        return '"' + escape_xml(prefix + name).replace("\\", "\\\\").replace('"', '\\"') + '"'

    ports = {(name, line) for edge in graph.edges for name, line in zip(edge[:2], edge.lines, strict=True)}
    for node in graph.nodes:
        yield f"  {quoted(node.name)} [label=<{''.join(_table(node, ports, theme))}>];"
    for source, target, key, text, lines, is_constraint in graph.edges:
        words = f"label=<{_spans((Span(f' {text}', 'muted'),), theme)}>" if text else ""
        attributes = " ".join(filter(None, (f'color="{theme[key.colour]}"', _ARROWS[key.style][0], words)))
        attributes += ' constraint="false"' * (not is_constraint)
        start, end = ("" if line is None else f":line{line}:e" for line in lines)
        yield f"  {quoted(source)}{start} -> {quoted(target)}{end} [{attributes}];"


def _table(node: DotNode, ports: Collection[tuple[str, int | None]], theme: Theme) -> Iterator[str]:
    style = ' style="dashed"' if node.dashed else ""
    yield f'<table{style} color="{theme[node.colour]}" bgcolor="{theme["card"]}" '
    yield 'border="1" cellborder="0" cellspacing="0" cellpadding="2">'
    for number, line in enumerate(node.lines):
        share = 32 if line.tint == "found" else 14
        fill = f' bgcolor="{theme[f"{line.tint}/{share}"]}"' if line.tint else ""
        fill += f' port="line{number}"' * ((node.name, number) in ports)
        text = _spans((Span(" "), *line.spans, Span(" ")), theme)
        yield f'\n    <tr><td align="left"{fill}>{f"<s>{text}</s>" if line.struck else text}</td></tr>'
        if line.note:
            words = '<br align="left"/>'.join(_spans((Span(each, "note"),), theme) for each in line.note)
            frame = f'border="1" color="{theme["note"]}" bgcolor="{theme["note-fill"]}"'
            yield f'\n    <tr><td align="left" balign="left" {frame}>{words}</td></tr>'
    yield "</table>"


def _spans(spans: Iterable[Span], theme: Theme) -> str:
    parts = []
    for text, colour, bold, _ in spans:
        # Graphviz would put a node's name in place of \N, so a backslash ends its piece of text.
        for piece in filter(None, re.split(r"(?<=\\)", escape_xml(text).replace("]", "&#93;"))):
            parts.append(f'<font color="{theme[colour]}">{f"<b>{piece}</b>" if bold else piece}</font>')
    return "".join(parts) or " "


def _key(key: LegendKey) -> Spans:
    sample = _ARROWS[key.style][1] if key.style in _ARROWS else key.mark or ("□" if key.style == "box" else "■")
    return Span(sample, key.colour), Span(f" {key.meaning}   ", "muted")
