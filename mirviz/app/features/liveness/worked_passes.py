"""The actions that put a pass which is worked by hand into the timeline, after the step in view."""

from collections.abc import Sequence
from dataclasses import replace

from mirviz.app.features.allocator.sections import PANEL
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.passes import LIVENESS_PASSES
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.timeline.step import Step

BY_INSTRUCTION, FORWARD = "Liveness by instruction", "Liveness from first to last"
_KINDS = {name: kind for kind, name in LIVENESS_PASSES.items()}


def is_liveness(step: Step) -> bool:
    return step.name in _KINDS and not step.origin


def add_worked_passes(window: Window) -> None:
    session = window.session

    def run(added: Sequence[str], replaces: bool = False) -> None:
        """Run again with more passes, and show the last of them. PHIs that they leave are removed for later passes."""
        viewpoint, passes = session.viewpoint, session.opening.passes if session.opening else None
        if not (viewpoint and session.request) or passes is None or viewpoint.function.is_ir:
            window.tell("This adds to a list of passes. In LLVM's own pipeline, F4 first chooses the built-in ones.")
            return
        done = viewpoint.index - ir_step_count(viewpoint.steps)
        head, tail = (*passes[: done - replaces], *added), passes[done:]
        lowering = ("phi-elim",) * (added[-1] == "ssa" and bool(tail) and "phi-elim" not in tail)
        options = replace(session.request.options, passes=(*head, *lowering, *tail))
        session.rerun(options=options, step=f"{added[-1]}:{head.count(added[-1])}")
        window.show_panel(PANEL)

    def kind() -> tuple[bool, bool] | None:
        viewpoint = session.viewpoint
        return _KINDS[viewpoint.step.name] if viewpoint and is_liveness(viewpoint.step) else None

    def switch(text: str, which: int, tip: str) -> Action:
        def toggle() -> None:
            by_instruction, forward = kind() or (False, False)
            run([LIVENESS_PASSES[by_instruction != (which == 0), forward != (which == 1)]], replaces=bool(kind()))

        return Action("Pipeline", text, "", toggle, checked=lambda: (kind() or (False, False))[which], tip=tip)

    def eliminate_naively() -> None:
        is_ssa = bool(session.viewpoint and session.viewpoint.step.function.in_ssa)
        run(("ssa", "copy-prop", "phi-elim-naive")[is_ssa:])

    window.commands.add(
        Action("Pipeline", "Work out liveness", "", lambda: run([LIVENESS_PASSES[False, False]], bool(kind()))),
        switch(BY_INSTRUCTION, 0, "Work it out with a row for each instruction, and not for each block."),
        switch(FORWARD, 1, "Work it out from the top down, which usually takes more iterations."),
        Action("Pipeline", "Work out dominators", "", lambda: run(["dominators"])),
        Action("Pipeline", "Convert to SSA form", "", lambda: run(["ssa"])),
        Action("Pipeline", "Eliminate PHIs naively", "", eliminate_naively),
    )
