"""Mark each problem on its instruction and operand, and for the chosen one its text and the path of the loss."""

from itertools import pairwise

from mirviz.draw.marks import Arrow, Marks
from mirviz.draw.picture import LegendKey
from mirviz.mir import At, Function, Problem, Site
from mirviz.mir.three_address.printer import as_written
from mirviz.view.viewpoint import Selection, Viewpoint

_PROBLEM = LegendKey("problem", "problem", mark="✕")
_CULPRIT = LegendKey("where the value is lost", "problem", "box", "⚠")
_PATH = LegendKey("path along which it is lost", "problem", "thick-arrow")
_MOST_NOTES = 60
_LONGEST_NOTE = 300


def site_at(function: Function, at: At | None) -> Site | None:
    """Return the instruction at a place, or None: LLVM may name a place that this code does not have."""
    block = function.by_number.get(at.block) if at else None
    return function.site(at) if at and block and at.position < len(block.ids) else None


def selection_of(problem: Problem, function: Function, step: int) -> Selection:
    site = site_at(function, problem.at)
    if site is None:
        return Selection()
    return Selection(function.by_number[site.at.block].id, site.id, problem.operand, step=step)


def chosen_problem(viewpoint: Viewpoint) -> int | None:
    """Return the index of the step's problem that the selection is on."""
    site, problems, wanted = viewpoint.site, viewpoint.step.problems, viewpoint.state.problem
    here = [index for index, problem in enumerate(problems) if problem.at == (site.at if site else None)]
    return wanted if wanted in here else next(iter(here), None)


def mark_problems(viewpoint: Viewpoint, marks: Marks) -> None:
    problems, function = viewpoint.step.problems, viewpoint.function
    if not problems or viewpoint.decision is not None:
        return
    chosen = problems[chosen_problem(viewpoint) or 0]
    # LLVM's message has no path, but mirviz may have found the same problem.
    alike = (each for each in (chosen, *problems) if each.at == chosen.at and (each.path or each.culprit))
    _mark_loss(function, next(alike, chosen), marks)
    tagged = set()
    for number, problem in enumerate(problems):
        if site := site_at(function, problem.at):
            text = f"LLVM: {problem.message}" if problem.from_llvm else as_written(problem.message, function)
            marks.tints[site.id], marks.signs[site.id] = _PROBLEM.colour, (_PROBLEM.mark, _PROBLEM.colour)
            marks.flags[function.by_number[site.at.block].id] = _PROBLEM.colour
            marks.tips[site.id].append(text)
            operands = [] if problem.operand is None else [problem.operand]
            marks.layout.show(site.id, operands)
            marks.operands[site.id].update(dict.fromkeys(operands, (_PROBLEM.colour, True)))
            if number < _MOST_NOTES if viewpoint.is_figure else problem.at == chosen.at:
                marks.layout.note(site.id, text[:_LONGEST_NOTE], _PROBLEM.colour)
            elif site.id not in tagged:
                tagged.add(site.id)
                marks.layout.tag(site.id, f"{_PROBLEM.mark} {text}", _PROBLEM.colour)
            marks.add_key(_PROBLEM)
        if culprit := site_at(function, problem.culprit):
            marks.layout.show(culprit.id, _ends_of_values(culprit))


def _ends_of_values(site: Site) -> list[int]:
    """Return the indexes of the `killed` and `dead` operands, which compact text may leave out."""
    return [index for index, operand in enumerate(site.instruction.operands) if operand.flags & {"killed", "dead"}]


def _mark_loss(function: Function, problem: Problem, marks: Marks) -> None:
    path = [function.by_number[number].id for number in problem.path if number in function.by_number]
    for edge in pairwise(path):
        marks.edges[edge] = _PATH.colour
        marks.outlines.update(dict.fromkeys(edge, _PATH.colour))
        marks.add_key(_PATH)
    site, culprit = site_at(function, problem.at), site_at(function, problem.culprit)
    if site and culprit:
        marks.outlines[culprit.id], marks.signs[culprit.id] = _CULPRIT.colour, (_CULPRIT.mark, _CULPRIT.colour)
        marks.flags[function.by_number[culprit.at.block].id] = _CULPRIT.colour
        marks.tips[culprit.id].append(f"See {site.at}: {problem.message}")
        marks.arrows.append(Arrow(culprit.id, site.id, _CULPRIT.colour, dashed=True))
        marks.add_key(_CULPRIT)
