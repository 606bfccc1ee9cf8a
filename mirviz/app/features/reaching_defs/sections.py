"""The inspector's answers about the chosen use, def or instruction: those of LLVM's ReachingDefAnalysis."""

import re
from collections.abc import Callable, Iterator, Sequence

from mirviz.analysis import register_queries
from mirviz.analysis.motion import safe_to_remove
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_queries import Answer
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line, site_line
from mirviz.draw.overlays.reaching import ChosenAccesses, chosen_accesses, pinned_site, proposed_move
from mirviz.draw.shapes import Span
from mirviz.draw.syntax import value_colour
from mirviz.mir import At, Function, Site
from mirviz.semantics.accesses import Access
from mirviz.semantics.table_gaps import DependentAnswer, caveats
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed

#: Pins an instruction, or nothing.
Pin = Callable[[Site | None], None]
_PLACE = re.compile(r"(bb\.\d+:\d+)")
_MOST_OPERANDS = 6
_MOST_SITES = 12


def reaching_sections(viewpoint: Viewpoint, pin: Pin) -> Iterator[InspectorSection]:
    function = viewpoint.function
    yield from _about_pinned(viewpoint, pin)
    if not (question := chosen_accesses(viewpoint)):
        return
    if doubts := caveats(function, DependentAnswer.REACHING_DEFS):
        yield InspectorSection("What mirviz does not know of this target", [doubts])
    in_full = len({access.name for access in (*question.reads, *question.writes)}) == 1
    for read in question.reads[:_MOST_OPERANDS]:
        yield _about_use(function, question.site.at, read, in_full)
    for write in question.writes[:_MOST_OPERANDS]:
        yield _about_def(function, question.site.at, write, in_full)
    yield _about_instruction(viewpoint, question, pin, in_full)


def link_places(function: Function, text: str) -> Iterator[str | InspectorLink]:
    """Yield the parts of a sentence, with each place in it as a link."""
    for index, part in enumerate(_PLACE.split(text)):
        block = function.by_number.get(At.parse(part).block) if index % 2 else None
        ids = block.ids[At.parse(part).position :] if block else ()
        yield InspectorLink(part, Selection(block.id, ids[0] if ids else None)) if block else part


def _answer(function: Function, question: str, answer: Answer) -> Line:
    verdict = Span("yes", "reach", True) if answer.yes else Span("no", "muted", True)
    return f"{question} ", verdict, ": ", *link_places(function, answer.reason)


def _sites(function: Function, places: Sequence[At]) -> Iterator[Line]:
    yield from (site_line(function, function.site(at)) for at in places[:_MOST_SITES])
    if places[_MOST_SITES:]:
        yield tuple(link_places(function, f"and {listed(places[_MOST_SITES:], 60)}"))


def _about_use(function: Function, at: At, read: Access, in_full: bool) -> InspectorSection:
    reach = reaching(function).defs(at, read.name, read.operand)
    verdict, reason = register_queries.explain_uniqueness(function, reach)
    lines: list[Line] = [
        (Span(verdict, "reach" if reach.unique else "changed", True), ": ", *link_places(function, reason))
    ]
    if in_full:
        lines += _sites(function, reach.defs)
    if in_full and read.edge is None:
        lines.append(
            (
                "Nearest earlier def: ",
                *link_places(function, register_queries.clearance(function, at, read.name).reason),
            )
        )
        lines += _later(function, at, read.name)
    return InspectorSection(
        f"Defs that reach {read.name}" + (f" from bb.{read.edge}" if read.edge is not None else ""), lines
    )


def _about_def(function: Function, at: At, write: Access, in_full: bool) -> InspectorSection:
    places = uses_of(function, at, write.name).places
    lines: list[Line] = [*_sites(function, places)] if in_full else [tuple(link_places(function, listed(places, 12)))]
    lines = lines if places else [("none: the def is dead",)]
    if in_full:
        lines.append(
            (
                "Nearest earlier def: ",
                *link_places(function, register_queries.clearance(function, at, write.name).reason),
            )
        )
        lines += _later(function, at, write.name)
    return InspectorSection(f"Uses of this def of {write.name} ({len(places):,})", lines)


def _later(function: Function, at: At, name: str) -> Iterator[Line]:
    yield _answer(function, "Used later?", register_queries.used_later(function, at, name))
    yield _answer(function, "Defined later?", register_queries.defined_later(function, at, name))
    yield _answer(function, "Live out?", register_queries.is_live_out(function, at, name))
    yield (
        "Def that outlives the block: ",
        *link_places(function, register_queries.live_out_def(function, at.block, name).reason),
    )


def _about_instruction(viewpoint: Viewpoint, question: ChosenAccesses, pin: Pin, in_full: bool) -> InspectorSection:
    function, at = viewpoint.function, question.site.at
    lines: list[Line] = []
    if not (question.reads or question.writes) and viewpoint.selection.operand is not None:
        lines.append(("This operand reads nothing: it is undef, a debug operand, an address or a constant register.",))
    elif not in_full and (question.reads or question.writes):
        lines.append(("Choose a register to see where it is written and read, before and after.",))
    removal = safe_to_remove(function, at)
    lines.append(_answer(function, "Safe to remove?", removal))
    if removal.places[1:]:
        lines += [
            ("These would go with it:" if removal.yes else "It is needed by way of these:",),
            *_sites(function, removal.places),
        ]
    if function.target.known or not function.has_virtual_registers:
        free = " ".join(register_queries.free_registers(function, at))
        caveat = " (virtual registers will take some)" * function.has_virtual_registers
        lines.append((f"Free to overwrite before it{caveat}: ", Span(free, "physical") if free else "none"))
    pinned = pinned_site(viewpoint)
    if pinned and pinned.id == question.site.id:
        lines.append(
            (
                "Pinned. Choose another instruction or a block to move it to, or ",
                InspectorLink("unpin", action=lambda: pin(None)),
                ".",
            )
        )
    else:
        lines.append(
            (
                InspectorLink("Pin it", action=lambda: pin(question.site)),
                " (Shift+M) to ask whether it can move, or sees the same def as another.",
            )
        )
    return InspectorSection(f"At {at}", lines)


def _about_pinned(viewpoint: Viewpoint, pin: Pin) -> Iterator[InspectorSection]:
    function, pinned, site = viewpoint.function, pinned_site(viewpoint), viewpoint.site
    if not pinned or not (move := proposed_move(viewpoint)):
        return
    to, answer = move
    where = f"before {to}" if site else f"to the end of bb.{to.block}"
    lines: list[Line] = [site_line(function, pinned), _answer(function, f"Can it move {where}?", answer)]
    lines += _sites(function, answer.places)
    question = chosen_accesses(viewpoint)
    reads = reaching(function).reads_at(pinned.at)
    names = [*(access.name for access in (question.reads if question else ())), *(read.access.name for read in reads)]
    for name in [*dict.fromkeys(filter(None, names))][:_MOST_OPERANDS]:
        same = register_queries.same_def(function, pinned.at, to, name)
        lines.append(("Same def of ", Span(name, value_colour(name)), *_answer(function, " at both?", same)))
    yield InspectorSection("The pinned instruction", [*lines, (InspectorLink("Unpin it", action=lambda: pin(None)),)])
