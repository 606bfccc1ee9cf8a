"""See what LLVM's back end does to a function, one pass at a time.

    timeline = mirviz.load("test.mir", registers=3)
    timeline["color"].picture("interference").save("graph.svg")

The names in `__all__` are the Python API, which docs/python.md describes. All else may change in any release. They are
imported when first used, since every command starts by importing this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mirviz.api.comparison import compare
    from mirviz.api.lessons import export_lesson, mark
    from mirviz.api.lit_test import run_lines, run_test
    from mirviz.api.loading import functions, load, load_text, sample
    from mirviz.api.miscompiles import find_miscompile, reduce
    from mirviz.api.picture import Picture
    from mirviz.api.step import Step
    from mirviz.api.summaries import compare_summary, summary
    from mirviz.api.timeline import Timeline
    from mirviz.errors import MirvizError
    from mirviz.mir import parse_instruction
    from mirviz.passes.edit import Edit, Refusal

__all__ = [
    "Edit",
    "MirvizError",
    "Picture",
    "Refusal",
    "Step",
    "Timeline",
    "compare",
    "compare_summary",
    "export_lesson",
    "find_miscompile",
    "functions",
    "load",
    "load_text",
    "mark",
    "parse_instruction",
    "reduce",
    "run_lines",
    "run_test",
    "sample",
    "summary",
]

_MODULES = {
    **dict.fromkeys(("functions", "load", "load_text", "sample"), "api.loading"),
    **dict.fromkeys(("Edit", "Refusal"), "passes.edit"),
    **dict.fromkeys(("run_lines", "run_test"), "api.lit_test"),
    **dict.fromkeys(("compare_summary", "summary"), "api.summaries"),
    **dict.fromkeys(("find_miscompile", "reduce"), "api.miscompiles"),
    **dict.fromkeys(("export_lesson", "mark"), "api.lessons"),
    "compare": "api.comparison",
    "Picture": "api.picture",
    "Step": "api.step",
    "Timeline": "api.timeline",
    "MirvizError": "errors",
    "parse_instruction": "mir",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mirviz' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
