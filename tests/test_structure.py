"""Rules of the source tree that the import contracts cannot state."""

import ast
from collections import defaultdict
from pathlib import Path

import grimp
import networkx

import mirviz

PACKAGE = Path(mirviz.__file__).parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("mirviz", cache_dir=None)
    imports = networkx.DiGraph({name: list(graph.find_modules_directly_imported_by(name)) for name in graph.modules})
    assert [sorted(circle) for circle in networkx.strongly_connected_components(imports) if len(circle) > 1] == []


def test_a_class_name_is_used_once():
    """The API's `Step` and `Picture` wrap the classes of those names."""
    files = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and (path.parent.name, node.name) not in (
                ("api", "Step"),
                ("api", "Picture"),
            ):
                files[node.name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in files.items() if paths[1:]} == {}
