"""The features of the window, in the order of their menu entries and inspector sections."""

from mirviz.app.features import annotating, arranging, help_menu, presenting, target_tables
from mirviz.app.features.allocator import actions as allocator
from mirviz.app.features.comparing import actions as comparing
from mirviz.app.features.counts import actions as counts
from mirviz.app.features.exporting import actions as exporting
from mirviz.app.features.inspector import history, selection
from mirviz.app.features.ir import actions as ir
from mirviz.app.features.lessons import actions as lessons
from mirviz.app.features.lit_test import actions as lit_test
from mirviz.app.features.liveness import actions as liveness
from mirviz.app.features.llvm_output import actions as llvm_output
from mirviz.app.features.module_table import actions as module_table
from mirviz.app.features.navigation import cursor, folding, search, viewing
from mirviz.app.features.opening import files, function_picker, gallery, start_screen
from mirviz.app.features.pipeline import actions as pipeline
from mirviz.app.features.problems import actions as problems
from mirviz.app.features.reaching_defs import actions as reaching_defs
from mirviz.app.features.registers import actions as registers
from mirviz.app.features.running import actions as running
from mirviz.app.features.saving import actions as saving
from mirviz.app.features.stepping import actions as stepping
from mirviz.app.features.text import actions as text
from mirviz.app.features.what_if import actions as what_if

FEATURES = (
    files.install,
    saving.install,
    exporting.install,
    function_picker.install,
    module_table.install,
    stepping.install,
    text.install,
    viewing.install,
    arranging.install,
    cursor.install,
    search.install,
    selection.install,
    llvm_output.install,
    reaching_defs.install,
    history.install,
    liveness.install,
    registers.install,
    ir.install,
    allocator.install,
    counts.install,
    what_if.install,
    running.install,
    problems.install,
    comparing.install,
    pipeline.install,
    lit_test.install,
    target_tables.install,
    lessons.install,
    gallery.install,
    start_screen.install,
    presenting.install,
    annotating.install,
    folding.install,
    help_menu.install,
)
