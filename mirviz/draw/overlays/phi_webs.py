"""PHI webs on the CFG: each member carries its web's number, and arrows join the members of the chosen web."""

from mirviz.analysis.phi_webs import PhiWeb, phi_webs
from mirviz.draw.marks import Arrow, Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span
from mirviz.view.chosen_value import chosen_names
from mirviz.view.viewpoint import Viewpoint

# With no web chosen, all get arrows as long as that stays readable.
_FEW_LINKS = 14


def chosen_webs(viewpoint: Viewpoint, webs: list[PhiWeb] | tuple[PhiWeb, ...]) -> list[PhiWeb]:
    names, instruction = chosen_names(viewpoint), viewpoint.selection.instruction
    return [
        web
        for web in webs
        if not names.isdisjoint((*web.members, *web.feeds)) or any(s.id == instruction for s in web.members.values())
    ]


def mark_webs(viewpoint: Viewpoint, marks: Marks) -> None:
    function = viewpoint.function
    webs = phi_webs(function)
    for number, web in enumerate(webs, 1):
        for site in web.members.values():
            marks.tints[site.id] = "phi"
            marks.layout.badges[site.id].append(Span(f"φ{number}", "phi", True))
            marks.flags.setdefault(function.by_number[site.at.block].id, "phi")
        for feed in filter(None, web.feeds.values()):
            marks.layout.badges[feed.id].append(Span(f"→φ{number}", "phi"))
        marks.add_key(LegendKey("in PHI web 1, 2, …", "phi", mark="φ1"))
        marks.add_key(LegendKey("feeds that web", "phi", "text", "→φ1"))
    few = sum(len(web.links) for web in webs) <= _FEW_LINKS
    for web in chosen_webs(viewpoint, webs) or (webs if few else ()):
        for link in web.links:
            source = web.members.get(link.source) or web.feeds[link.source]
            if source and link.source != link.result:
                marks.arrows.append(Arrow(source.id, web.members[link.result].id, "phi"))
                marks.add_key(LegendKey("value flows", "phi", "arrow"))
