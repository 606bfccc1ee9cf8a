"""The sentence over a comparison, which says where the runs differ."""

from mirviz.app.features.comparing.linked_runs import LinkedRuns


def verdict_on(runs: LinkedRuns, is_idle: bool) -> str:
    outline = runs.outline
    if outline is None or any(session.is_loading for session in runs.sessions):
        return "The runs could not be compared." if is_idle else "Comparing the runs…"
    names = [session.steps[0].function.name for session in runs.sessions]
    subject = names[0] if names[0] == names[1] else " and ".join(names)
    if outline.parting is None:
        more = ["] goes on to the next function."] * (len(runs.shared_functions()) > 1)
        return " ".join((f"{subject}: no difference, apart from numbering.", *outline.notes, *more))
    place = "in the assembly" if outline.in_assembly else f"at {runs.row_name(outline.parting)}"
    if outline.lasting is None:
        outcome = "No difference lasts."
    elif outline.lasting == outline.parting:
        outcome = "They never agree again."
    else:
        outcome = f"They meet again, and the lasting difference is at {runs.row_name(outline.lasting)}."
    differs = ["The assembly differs."] * (outline.same_assembly is False)
    ending = [] if outline.in_assembly else [outcome, *differs]
    return " ".join((f"{subject}: the runs first differ {place}.", *outline.notes, *ending))[:600]
