"""A feature is a module whose `install(window)` adds its actions, panels and inspector sections.

The order here is the order in menus, tabs and the inspector.
"""

FEATURES = (
    "opening.files",
    "saving.actions",
    "exporting.actions",
    "opening.function_picker",
    "stepping.actions",
    "text.actions",
    "navigation.viewing",
    "navigation.cursor",
    "navigation.search",
    "inspector.selection",
    "reaching_defs.actions",
    "inspector.history",
    "liveness.actions",
    "registers.actions",
    "allocator.actions",
    "counts.actions",
    "what_if.actions",
    "problems.actions",
    "comparing.actions",
    "pipeline.actions",
    "lit_test.actions",
    "lessons.actions",
    "opening.gallery",
    "annotating",
    "navigation.folding",
    "help_menu",
)
