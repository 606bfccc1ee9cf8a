"""The document that a format writes: the scenes, with their pages made on demand, and remarks for the user."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from mirviz.draw.annotated import AnnotatedPicture, unannotated
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.ranges.bands import BandedChart
from mirviz.draw.theme import Theme, theme_named
from mirviz.export.arrangement import Arrangement
from mirviz.export.excerpt import Excerpt
from mirviz.export.figure import MERGED, STACKED, VIEWS_WITH_LAYOUTS, VIEWS_WITH_PARTS, Figure, SpellOptions
from mirviz.export.fitting import LEAST_POINTS, PAGE_HEIGHT, fit
from mirviz.export.folding import can_merge
from mirviz.export.page import Page, lay_out, type_sizes
from mirviz.export.scene import Scene
from mirviz.export.slides import LEAST_SLIDE_POINTS, lay_out_slides
from mirviz.view.markup import Annotation
from mirviz.view.viewpoint import DOT
from mirviz.wording import counted, listed

#: A figure that is this many times as tall as a page's text does not fit even the sheet.
_OVERLONG = 1.25


class ExportDocument:
    def __init__(self, figure: Figure, scenes: Sequence[Scene], spell: SpellOptions, title: str) -> None:
        self.figure, self.scenes, self.spell = figure, scenes, spell
        self.title = title or scenes[0].title
        self.theme = _figure_theme(figure.theme)
        #: For the user; a format may add its own.
        self.remarks: list[str] = []
        views = {pane.view for scene in scenes for pane in scene.panes}
        self._has_parts = not views.isdisjoint(VIEWS_WITH_PARTS)
        unused: tuple[str, ...] = () if "cfg" in views else ("label", "fold", "hide", "fold_unchanged")
        unused += () if self._has_parts else ("loop", "around")
        unused += ("layout",) if figure.layout == DOT and views.isdisjoint(VIEWS_WITH_LAYOUTS) else ()
        flags = [f"--{name.replace('_', '-')}" for name in unused if getattr(figure, name)]
        flags += ["--arrange merged"] * (figure.arrange == MERGED and not any(map(can_merge, scenes)))
        if flags:
            self.remarks.append(
                f"this picture of the {' and '.join(figure.views)} view takes no notice of {listed(flags, 8)}"
            )

    def pages(self) -> list[Page]:
        return self._slides() if self.figure.slides else [self._page()]

    def check(self, arrangement: Arrangement) -> None:
        """Add remarks on what these pictures could not draw as they were asked to."""
        if any(isinstance(each, GraphPicture) and each.lacks_splines for row in arrangement.pictures for each in row):
            self.remarks.append(
                f"the graph is too large for Graphviz's splines, so it stays orthogonal{self._or_a_part}"
            )

    @property
    def _or_a_part(self) -> str:
        can_choose = self._has_parts and not any(scene.markdown for scene in self.scenes)
        return f"; show a part with {self.spell('loop', 'around', 'blocks')}" if can_choose else ""

    def _page(self) -> Page:
        figure = self.figure
        arrangement, halves = fit(figure, self.scenes[0])
        self.check(arrangement)
        page = lay_out(figure, arrangement)
        limits = " by ".join(filter(None, (figure.width, figure.height)))
        how = {STACKED: "before stands above after", MERGED: "before and after are one picture with the changes marked"}
        if not figure.arrange and halves in how:
            self.remarks.append(f"to fit {limits}, {how[halves]}; {self.spell('arrange')} chooses otherwise")
        if isinstance(excerpt := arrangement.pictures[0][0], Excerpt):
            keeps = f"{self.spell('fold-unchanged')} keeps the graph"
            self.remarks.append(f"to fit {limits}, the blocks are listed without their edges; {keeps}")
            if not excerpt.is_enough:
                self.remarks.append(f"not all the changes fit, so only some are shown{self._or_a_part}")
        if any(isinstance(p, BandedChart) and not p.is_whole for p in map(unannotated, arrangement.pictures[0])):
            self.remarks.append(
                f"to fit {limits}, only part of the live ranges is shown; {self.spell('select')} chooses it"
            )
        shown = [picture.shown for picture in arrangement.pictures[0] if isinstance(picture, AnnotatedPicture)]
        if len(shown) == len(arrangement.pictures[0]):
            self.check_annotations(arrangement.scenes[0], shown)
        if figure.width and not figure.height and page.width < PAGE_HEIGHT < page.height / _OVERLONG:
            tall = f"the figure is {page.height * 25.4 / 96:,.0f} mm tall, which is more than a page"
            self.remarks.append(f"{tall}; limit it with {self.spell('height')}")
        if limits and (sizes := type_sizes(page.layers)) and min(sizes) < LEAST_POINTS:
            usual = Counter(sizes).most_common(1)[0][0]
            smallest = f", and the smallest {min(sizes)} pt" if min(sizes) < usual else ""
            self.remarks.append(
                f"at {limits} the type falls under {LEAST_POINTS:g} pt: most is {usual} pt{smallest}{self._or_a_part}"
            )
        return page

    def check_annotations(self, scene: Scene, shown: Sequence[Collection[Annotation]]) -> None:
        """Add a remark on the annotations that were asked for, and are in none of the panes."""
        wanted = {each for pane in scene.panes for each in pane.viewpoint.markup.annotations}
        is_asked = self.figure.note or self.figure.highlight or self.figure.arrow
        if is_asked and (lost := Counter(each.kind for each in wanted.difference(*shown))):
            what = listed([counted(count, kind) for kind, count in sorted(lost.items())])
            self.remarks.append(f"the picture does not show the subject of {what}")

    def _slides(self) -> list[Page]:
        if given := [name for name in ("width", "height") if getattr(self.figure, name)]:
            self.remarks.append(f"a slide is always 13.33 × 7.5 inches, whatever {self.spell(*given)} says")
        slides = lay_out_slides(self.figure, self.scenes)
        for arrangement in dict.fromkeys(each for slide in slides for each in slide.arrangements):
            self.check(arrangement)
        pictures = (picture for slide in slides for picture in slide.arrangements[0].pictures[0])
        if excerpts := sum(isinstance(picture, Excerpt) and not picture.is_whole for picture in pictures):
            which = f"on {counted(excerpts, 'slide')} the code is too large to read whole"
            self.remarks.append(f"{which}, so only the lines that matter most are shown{self._or_a_part}")
        if small := [str(number) for number, slide in enumerate(slides, 1) if slide.points < LEAST_SLIDE_POINTS]:
            least = min(slide.points for slide in slides)
            self.remarks.append(
                f"on slide{'s' * (len(small) > 1)} {listed(small, 5)} the type falls under {LEAST_SLIDE_POINTS:g} pt, "
                f"to {least:.1f} pt at the least{self._or_a_part}"
            )
        return [slide.page for slide in slides]


@cache
def _figure_theme(name: str) -> Theme:
    """Return a theme for figures: a light one gets a white page instead of the window's grey."""
    theme = theme_named(name)
    return theme if theme.dark else replace(theme, colours={**theme.colours, "page": theme["card"]})
