"""A feature is a module whose `install(window)` adds its actions, panels and inspector sections.

The order here is the order in menus, tabs and the inspector.
"""

FEATURES = (
    "files",
    "saving",
    "exporting",
    "functions",
    "stepping",
    "text",
    "viewing",
    "cursor",
    "search",
    "inspecting",
    "reaching",
    "history",
    "liveness",
    "registers",
    "allocator",
    "counts",
    "what_if",
    "problems",
    "comparing",
    "pipeline",
    "lessons",
    "gallery",
    "annotating",
    "folding",
    "finishing",
)
