"""The choices of the export dialog. Each is a field of the Figure, and so an option of the command."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from mirviz.analysis.flow import flow
from mirviz.app.features.exporting.command import overlay_list
from mirviz.draw.overlays import OVERLAYS
from mirviz.draw.views import VIEWS, view_title
from mirviz.export import FORMATS, Figure
from mirviz.export.figure import (
    ALLOCATOR_VIEWS,
    INSTRUCTION,
    MERGED,
    SCALES,
    SIDE_BY_SIDE,
    STACKED,
    VIEWS_WITH_LAYOUTS,
    VIEWS_WITH_PARTS,
)
from mirviz.timeline.step_names import step_label
from mirviz.view.places import write_place
from mirviz.view.viewpoint import DOT, ORTHOGONAL, Selection, Viewpoint
from mirviz.wording import counted

_COMPARISONS = {
    "No": None,
    "Whichever fits best": "",
    "Side by side": SIDE_BY_SIDE,
    "One above the other": STACKED,
    "One picture, with the changes marked": MERGED,
}
_FOLDING = {"Left out where room is short": None, "Folded, in the graph": True, "Shown": False}
_HEIGHTS = ("", "60mm", "110mm", "220mm")
_THEMES = {"Light": "light", "Dark": "dark", "Print, in greyscale": "print"}
_WIDTHS = ("", "84mm", "122mm", "178mm", "800px")
_MOST_LOOPS = 200
_MOST_INSTRUCTION_PAGES = 200


class ExportForm(QWidget):
    changed = Signal()

    def __init__(self, viewpoint: Viewpoint, shown: Figure, steps: list[int]) -> None:
        """Fill the form from `shown`, the figure of what the window shows, and offer these `steps`."""
        super().__init__()
        self._viewpoint, self._shown = viewpoint, shown
        self.format = _choice({format.title: name for name, format in FORMATS.items()})
        titles = {view_title(name): name for name in VIEWS}
        self.view = _choice(titles, shown.views[0])
        self.beside = [_choice({"Nothing": None, **titles}) for _ in ALLOCATOR_VIEWS[1:]]
        self.step = _choice({step_label(viewpoint.steps, index): index for index in steps}, viewpoint.index)
        self.decision = QSpinBox(maximum=len(viewpoint.step.decisions))
        self.decision.setSpecialValueText("None: the finished step")
        self.decision.setValue(int(shown.decision or 0))
        self.pages = QComboBox()
        self.before_after = _choice(_COMPARISONS)
        self.unchanged = _choice(_FOLDING)
        self._parts = _parts_of(viewpoint)
        self.part = _choice(dict.fromkeys(self._parts, ""))
        self.overlays = {o.name: _check(o.title, o.name in viewpoint.overlays) for o in OVERLAYS if o.title}
        self.exact = _check("E&xact text", viewpoint.exact)
        self.listing = _check("&Listing", viewpoint.listing)
        self.splines = _check("Graphvi&z splines", viewpoint.layout == DOT)
        self.selection = _check("Mar&k the selection", True)
        self.selection.setEnabled(bool(viewpoint.selection))
        self.legend = _check("Le&gend", True)
        self.theme = _choice(_THEMES, shown.theme)
        self.has_title = _check("T&itle", True)
        self.title = QLineEdit(placeholderText="The function and step")
        self.caption = QLineEdit(placeholderText="None")
        self.page_width, self.page_height = _length(_WIDTHS, "Any width"), _length(_HEIGHTS, "Any height")
        self.page_height.setToolTip("The greatest height. The picture is folded, and then shrunk, to keep to it.")
        self.scale = QDoubleSpinBox(maximum=SCALES[1], singleStep=0.25)
        self.scale.setSpecialValueText("Automatic")
        self._arrange()
        self._adapt()
        self.pages.currentIndexChanged.connect(self._offer_allocator_views)
        for box in self.findChildren(QComboBox):
            box.currentTextChanged.connect(self._change)
        for check in self.findChildren(QCheckBox):
            check.toggled.connect(self._change)
        for signal in (self.title.textChanged, self.caption.textChanged, self.decision.valueChanged):
            signal.connect(self._change)
        self.scale.valueChanged.connect(self._change)

    def figure(self) -> Figure:
        """Return the figure that the form describes. Raises `MirvizError` if a field is invalid."""
        viewpoint, each = self._viewpoint, self.pages.currentData()
        index = self.step.currentData()
        decision = str(self.decision.value()) if self.decision.isEnabled() and self.decision.value() else None
        # Places are written as the figure will read them, which is at its own step.
        last = int(decision) - 1 if decision else None
        at = viewpoint.at(index).with_state(decision=last)
        selection = viewpoint.selection if self.selection.isChecked() else Selection()
        part: dict[str, Any] = {"blocks": "all"}
        if self.part.isEnabled() and self.part.currentIndex():
            option, places = self._parts[self.part.currentText()]
            part[option] = ",".join(filter(None, (write_place(place, at) for place in places)))
        comparison = self.before_after.currentData() if self.before_after.isEnabled() else None
        return replace(
            self._shown,
            view=",".join(self._views),
            step=self.step.currentText(),
            decision=decision,
            position=self._position(each) if index == viewpoint.index and decision is None else None,
            overlays=overlay_list(frozenset(name for name, box in self.overlays.items() if box.isChecked())),
            exact=self.exact.isChecked(),
            listing=self.listing.isChecked(),
            layout=DOT if self.splines.isChecked() and self.splines.isEnabled() else ORTHOGONAL,
            select=write_place(selection, at) or "none",
            before_after=comparison is not None,
            arrange=comparison or None,
            fold_unchanged=self.unchanged.currentData() if self.unchanged.isEnabled() else None,
            slides=each is not None and not FORMATS[self.format.currentData()].always_sequence,
            each=each,
            theme=self.theme.currentData(),
            title=(self.title.text() or None) if self.has_title.isChecked() else "",
            legend=self.legend.isChecked(),
            caption=self.caption.text(),
            width=(self.page_width.currentText().strip() or None) if each is None else None,
            height=(self.page_height.currentText().strip() or None) if each is None else None,
            scale=(self.scale.value() or None) if self.scale.isEnabled() else None,
            **part,
        )

    @property
    def _views(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (box.currentData() for box in (self.view, *self.beside)))))

    def _offer_allocator_views(self) -> None:
        """Give an allocator's pages the views that the window has, unless the user chose others."""
        if self.pages.currentData() == "decision" and self._views == ["cfg"]:
            for box, view in zip(self.beside, ALLOCATOR_VIEWS[1:], strict=True):
                box.setCurrentIndex(box.findData(view))

    def _position(self, each: str | None) -> str | None:
        """Return the instruction of the run that the window shows or, for pages, as many as fit from there on."""
        if each != INSTRUCTION:
            return self._shown.position if each is None else None
        trace = self._viewpoint.trace
        if not trace or len(trace.instructions) <= _MOST_INSTRUCTION_PAGES:
            return None
        first = int(self._shown.position or 1)
        return f"{first}..{min(first + _MOST_INSTRUCTION_PAGES - 1, len(trace.instructions))}"

    def _arrange(self) -> None:
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("&Format", self.format)
        form.addRow("&View", self.view)
        form.addRow("Beside it", _row(*self.beside))
        form.addRow("&Step", self.step)
        form.addRow("&Decision", self.decision)
        form.addRow("P&ages", self.pages)
        form.addRow("&Before and after", self.before_after)
        form.addRow("&Unchanged lines", self.unchanged)
        form.addRow("&Part", self.part)
        form.addRow("Overlays", _two_columns(*self.overlays.values()))
        form.addRow("Show", _two_columns(self.exact, self.listing, self.selection, self.legend, self.splines))
        form.addRow("&Theme", self.theme)
        form.addRow(self.has_title, self.title)
        form.addRow("Captio&n", self.caption)
        size = QLabel("&Width, height")
        size.setBuddy(self.page_width)
        form.addRow(size, _row(self.page_width, self.page_height))
        form.addRow("PNG scale", self.scale)
        if self._viewpoint.markup.only:
            self.part.setCurrentIndex(1)

    def _change(self) -> None:
        self._adapt()
        self.changed.emit()

    def _adapt(self) -> None:
        """Enable only the fields and choices that the other fields allow."""
        format, index = FORMATS[self.format.currentData()], self.step.currentData()
        decisions = len(self._viewpoint.steps[index].decisions)
        offers: dict[str, str | None] = {} if format.always_sequence else {"One": None}
        if format.has_pages:
            offers["One for each step that changes something"] = "step"
            offers |= {f"One for each of {decisions:,} decisions": "decision"} if decisions else {}
            if (trace := self._viewpoint.trace) and trace.instructions and index == self._viewpoint.index:
                many = len(trace.instructions) > _MOST_INSTRUCTION_PAGES
                which = (
                    f"of the run's next {_MOST_INSTRUCTION_PAGES} instructions" if many else "instruction of the run"
                )
                offers[f"One for each {which}"] = INSTRUCTION
        if list(offers) != [self.pages.itemText(row) for row in range(self.pages.count())]:
            with QSignalBlocker(self.pages):
                _fill(self.pages, offers, self.pages.currentData())
        each, views = self.pages.currentData(), set(self._views)
        self.pages.setEnabled(len(offers) > 1)
        self.decision.setMaximum(decisions)
        self.decision.setEnabled(bool(decisions) and each is None)
        self.before_after.setEnabled(index > 0 or each == "step")
        self.part.setEnabled(not views.isdisjoint(VIEWS_WITH_PARTS))
        for widget in (self.exact, self.listing, self.unchanged, *self.overlays.values()):
            widget.setEnabled("cfg" in views)
        for widget in (self.page_width, self.page_height):
            widget.setEnabled(each is None)
        self.splines.setEnabled(not views.isdisjoint(VIEWS_WITH_LAYOUTS))
        self.title.setEnabled(self.has_title.isChecked())
        self.scale.setEnabled(self.format.currentData() == "png")


def _parts_of(viewpoint: Viewpoint) -> dict[str, tuple[str, list[Selection]]]:
    """Return each part of the function that can be exported, with its option and that option's places."""
    parts: dict[str, tuple[str, list[Selection]]] = {"The whole function": ("blocks", [])}
    if focused := [Selection(block.id) for block in viewpoint.function.blocks if block.id in viewpoint.markup.only]:
        parts["The blocks in focus"] = ("blocks", focused)
    if block := viewpoint.block:
        parts[f"The selection: {block.name}"] = ("blocks", [Selection(block.id)])
        parts[f"{block.name} and its neighbours"] = ("around", [Selection(block.id)])
    if viewpoint.selection.value:
        parts[f"The blocks around {viewpoint.selection.value}"] = ("around", [viewpoint.selection])
    shape = flow(viewpoint.function)
    own = shape.innermost_loop.get(block.number) if block else None
    for loop in [*([own] if own else []), *shape.loops[:_MOST_LOOPS]]:
        header = viewpoint.function.by_number[loop.header]
        parts[f"The loop at {header.name}, {counted(len(loop.blocks), 'block')}"] = ("loop", [Selection(header.id)])
    return parts


def _check(text: str, checked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    return box


def _choice(offers: dict[str, Any], chosen: object = None) -> QComboBox:
    box = QComboBox(minimumContentsLength=16)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    _fill(box, offers, chosen)
    return box


def _length(offers: tuple[str, ...], placeholder: str) -> QComboBox:
    box = QComboBox(editable=True)
    box.addItems(offers)
    if edit := box.lineEdit():
        edit.setPlaceholderText(placeholder)
    return box


def _row(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget, 1)
    return row


def _fill(box: QComboBox, offers: dict[str, Any], chosen: object) -> None:
    box.clear()
    for text, value in offers.items():
        box.addItem(text, value)
        if value == chosen:
            box.setCurrentIndex(box.count() - 1)


def _two_columns(*boxes: QCheckBox) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setColumnMinimumWidth(0, 172)
    grid.setColumnStretch(1, 1)
    for number, box in enumerate(boxes):
        grid.addWidget(box, *divmod(number, 2))
    return grid
