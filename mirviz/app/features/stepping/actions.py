"""The actions that move through the passes, and through one pass's events."""

from mirviz.app.features.stepping.events_panel import EventsPanel, describe_events, go_to_event, ordered_events
from mirviz.app.features.stepping.pass_list import PassList
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window


def install(window: Window) -> None:
    session = window.session

    def has_earlier() -> bool:
        return bool(session.viewpoint and session.viewpoint.index)

    def has_later() -> bool:
        return bool(session.viewpoint and session.viewpoint.index < len(session.steps) - 1)

    def visit_event(distance: int) -> None:
        if not session.viewpoint or not session.viewpoint.step.events:
            window.tell("This step has no events.")
            return
        events = list({event.subject: event for event in ordered_events(session.viewpoint)}.values())
        subject = session.viewpoint.selection.id
        current = next((row for row, event in enumerate(events) if event.subject == subject), -1 if distance > 0 else 0)
        go_to_event(session, events[(current + distance) % len(events)])

    def stepping(text: str, keys: str, distance: int, icon: str) -> Action:
        enabled = has_later if distance > 0 else has_earlier
        return Action("Go", text, keys, lambda: session.step_by(distance), None, enabled, "steps", icon)

    far = 1 << 30
    window.commands.add(
        stepping("First step", "Home", -far, "first"),
        stepping("Previous step", "Left", -1, "previous"),
        stepping("Next step", "Right", 1, "next"),
        stepping("Last step", "End", far, "last"),
        Action("Go", "Next event", "E", lambda: visit_event(1)),
        Action("Go", "Previous event", "Shift+E", lambda: visit_event(-1)),
    )
    window.commands.add(
        Action(
            "Pipeline",
            "Show idle passes",
            "I",
            lambda: session.list_all_steps(not session.lists_all_steps),
            lambda: session.lists_all_steps,
        ),
        Action("Pipeline", "Cancel", "Ctrl+.", session.jobs.interrupt, enabled=lambda: bool(session.jobs.doing)),
    )
    window.add_panel("Passes", "left", lambda: PassList(session), "Alt+0")
    window.add_panel("Events", "right", lambda: EventsPanel(session), "Alt+1")
    window.inspector_sections.append(lambda viewpoint: describe_events(session, viewpoint))
