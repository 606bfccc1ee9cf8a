"""What a figure shows and how, in the words of the command line: each field is the option of the same name."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields

from mirviz.draw.overlays import OVERLAYS
from mirviz.draw.theme import THEMES
from mirviz.draw.views import VIEWS
from mirviz.errors import MirvizError
from mirviz.view.viewpoint import LAYOUTS
from mirviz.wording import listed, split_names

#: Pictures are measured in CSS pixels, 96 to the inch.
POINTS_PER_UNIT = 0.75
_UNITS = {"mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96.0, "pt": 1 / POINTS_PER_UNIT, "px": 1.0}
_LENGTHS = (96.0, 19_200.0)
WRAPS = (16, 1000)
SCALES = (0.01, 16.0)
OVERLAY_NAMES = tuple(overlay.name for overlay in OVERLAYS if overlay.title)
VIEWS_WITH_PARTS = ("cfg", "live-ranges")
VIEWS_WITH_LAYOUTS = ("cfg", "phi-web")
INSTRUCTION = "instruction"
PAGE_KINDS = ("step", "decision", INSTRUCTION)
SIDE_BY_SIDE, STACKED, MERGED = ARRANGEMENTS = ("side-by-side", "stacked", "merged")
#: What the window shows of an allocator, and so what its slides show.
ALLOCATOR_VIEWS = ("cfg", "interference", "registers")
WORKSHEET_VIEWS = ("cfg", "table")
GENERATED_ARGS, NO_ARGS = "generated", "none"


@dataclass(frozen=True)
class Figure:
    """The options of a figure. One that is None keeps the viewpoint's setting. `view/places.py` describes places."""

    #: Names with commas between them. None is the CFG; for a sequence of decisions, ALLOCATOR_ or WORKSHEET_VIEWS.
    view: str | None = None
    #: A `--step` value, or `FIRST..LAST` for a sequence or for before and after.
    step: str | None = None
    #: An allocator's decision, counted from 1, or `FIRST..LAST`.
    decision: str | None = None
    #: The arguments of a run to show, or `generated`, or `none`.
    args: str | None = None
    #: An instruction of that run, counted from 1, or `FIRST..LAST`.
    position: str | None = None
    #: Names with commas between them, or `none`.
    overlays: str | None = None
    exact: bool | None = None
    listing: bool | None = None
    layout: str | None = None
    wrap: int | None = None
    #: A place, or `none`.
    select: str | None = None
    search: str | None = None
    #: `NAME=JSON`, for the fields of `ViewState`.
    state: tuple[str, ...] = ()

    #: The part to show: these blocks (or `all`), the loop that holds a place, the blocks around a place.
    blocks: str | None = None
    loop: str | None = None
    around: str | None = None

    #: `PLACE=TEXT`, `PLACE`, and `PLACE=PLACE`.
    note: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    arrow: tuple[str, ...] = ()
    #: `BLOCK=TEXT`, `BLOCK`, and `INSTRUCTION`.
    label: tuple[str, ...] = ()
    fold: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()

    before_after: bool = False
    #: How before and after stand: one of ARRANGEMENTS, or None for the first that is legible.
    arrange: str | None = None
    #: None folds in a before and after, and where a picture would not fit its height.
    fold_unchanged: bool | None = None
    slides: bool = False
    #: What a sequence has a page for; None for decisions where the figure names an allocator's step, else steps.
    each: str | None = None

    theme: str = "light"
    #: None for the function and step; empty for no title.
    title: str | None = None
    legend: bool = True
    caption: str = ""
    #: Lengths such as `84mm`: the figure's width, and its greatest height.
    width: str | None = None
    height: str | None = None
    #: A PNG's pixels for each unit; None for 2, or for 300 to the inch with a width or height.
    scale: float | None = None

    def __post_init__(self) -> None:
        _check("view", self.views, VIEWS)
        _check("arrangement", [] if self.arrange is None else [self.arrange], ARRANGEMENTS)
        _check("layout", [] if self.layout is None else [self.layout], LAYOUTS)
        _check("theme", [self.theme], THEMES)
        _check("overlay", self.overlay_names or (), OVERLAY_NAMES)
        _check("kind of page", [self.each or PAGE_KINDS[0]], PAGE_KINDS)
        for name, value, (least, most) in (("wrap", self.wrap, WRAPS), ("scale", self.scale, SCALES)):
            if value is not None and not least <= value <= most:
                raise MirvizError(f"--{name} must be between {least:g} and {most:g}")
        for name, text in (("width", self.width), ("height", self.height)):
            if text is not None and not _LENGTHS[0] <= _length(text) <= _LENGTHS[1]:
                raise MirvizError(f"'{text}' is no {name}; write one like 84mm, 3.3in, 240pt or 800px (1in to 200in)")

    @property
    def views(self) -> tuple[str, ...]:
        return ("cfg",) if self.view is None else tuple(dict.fromkeys(split_names(self.view))) or (self.view,)

    @property
    def compares(self) -> bool:
        """Whether the figure is a before and after, which `arrange` implies."""
        return self.before_after or self.arrange is not None

    @property
    def is_by_instruction(self) -> bool:
        """Whether a sequence has a page for each instruction of a run."""
        return self.each == INSTRUCTION or (self.each is None and self.position is not None)

    @property
    def overlay_names(self) -> frozenset[str] | None:
        return None if self.overlays is None else frozenset(split_names(self.overlays)) - {"none"}

    @property
    def page_width(self) -> float | None:
        return None if self.width is None else _length(self.width)

    @property
    def page_height(self) -> float | None:
        """The greatest height, rounded down to a whole point, which is the unit of a PDF's page."""
        return None if self.height is None else int(_length(self.height) * POINTS_PER_UNIT) / POINTS_PER_UNIT

    def arguments(self) -> Iterator[str]:
        """Yield the options of `mirviz export` that describe this figure."""
        for field in fields(self):
            value, name = getattr(self, field.name), field.name.replace("_", "-")
            if value == field.default:
                continue
            if isinstance(value, bool):
                yield f"--{name}" if value else f"--no-{name}"
            elif (name, value) == ("title", ""):
                yield "--no-title"
            else:
                for text in map(str, value if isinstance(value, tuple) else [value]):
                    # On its own, `--` would end the options.
                    yield from [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]


#: Names some of a figure's options in a message, as alternatives. The dialog names its own fields instead of flags.
SpellOptions = Callable[..., str]


def as_flags(*options: str) -> str:
    return listed((f"--{option}" for option in options), conjunction="or")


def _length(text: str) -> float:
    length = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(mm|cm|in|pt|px)\s*", text)
    return float(length[1]) * _UNITS[length[2]] if length else math.nan


def _check(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(names).difference(known)):
        raise MirvizError(f"there is no {what} '{unknown[0]}'; try {', '.join(known)}")
