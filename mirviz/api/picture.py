"""The API's `Picture`: a figure that can be saved in any format."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mirviz.api.run import argument_text
from mirviz.errors import MirvizError
from mirviz.export import Figure, export, format_of
from mirviz.export.apply_options import apply_options, may_show_decisions, needs_decisions, step_range
from mirviz.export.runs import with_runs
from mirviz.output_file import OutputFile, Protected
from mirviz.project.pass_reasons import with_reasons_to_draw
from mirviz.sources import Source
from mirviz.view.viewpoint import Viewpoint

_DEFAULTS = {field.name: field.default for field in fields(Figure)}


class Picture:
    """A figure, from `Step.picture` or `Timeline.picture`. A notebook shows it inline."""

    def __init__(
        self,
        viewpoint: Viewpoint,
        inputs: Sequence[Protected],
        decided: Callable[[], Viewpoint],
        source: Source,
        /,
        **options: Any,
    ) -> None:
        if unknown := sorted(options.keys() - _DEFAULTS.keys()):
            raise MirvizError(f"a picture has no option '{unknown[0]}'; try {', '.join(_DEFAULTS)}")
        self._figure = Figure(**{name: _as_option_text(name, value) for name, value in options.items()})
        if may_show_decisions(self._figure, self._figure.slides):
            try:
                viewpoint = replace(viewpoint, steps=decided().steps)
            except MirvizError as error:
                if needs_decisions(self._figure):
                    raise
                warnings.warn(f"no decisions: {error.message}", stacklevel=3)
        index, name = step_range(self._figure, viewpoint)[1], viewpoint.function.name
        viewpoint = replace(
            viewpoint, steps=with_reasons_to_draw(source, name, viewpoint.steps, self._figure.views, index)
        )
        self._inputs, self._source = inputs, source
        format = "html" if self._figure.slides else "svg"
        self._figure, self._viewpoint = with_runs(self._figure, viewpoint, format, lambda: source)
        apply_options(self._figure, self._viewpoint)  # a wrong place shows now, and not when a notebook draws it

    def __repr__(self) -> str:
        return f"<{', '.join(self._figure.views)} picture of {self._viewpoint.function.name}>"

    def data(self, format: str = "svg") -> bytes:
        """Return the figure as svg, pdf, png, dot or html. The notes of `mirviz export` become warnings."""
        data, remarks = export(*with_runs(self._figure, self._viewpoint, format, lambda: self._source), format)
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)
        return data

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure to a file, whose extension chooses the format."""
        OutputFile(Path(path), self._inputs).write(self.data(format_of(os.fspath(path))))

    def _repr_svg_(self) -> str | None:
        return None if self._figure.slides else self.data().decode()

    def _repr_html_(self) -> str | None:
        """Return slides in a frame, since they are a page with a script and keys of its own."""
        from html import escape

        if not self._figure.slides:
            return None
        style = "width:100%;height:640px;border:0"
        return (
            f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.data("html").decode())}"></iframe>'
        )


def _as_option_text(name: str, value: Any) -> Any:
    """Convert an option's Python value, such as a list or a dict, to its spelling on the command line."""
    if _DEFAULTS[name] == ():
        if isinstance(value, dict):
            return tuple(f"{left}={right}" for left, right in value.items())
        return (value,) if isinstance(value, str) else tuple(map(str, value))
    if name == "args" and isinstance(value, list | tuple):
        return ", ".join(map(argument_text, value))
    if name == "view" and isinstance(value, list | tuple):
        return ",".join(value)
    if name in ("overlays", "blocks") and isinstance(value, list | tuple | set | frozenset):
        return ",".join(sorted(value)) or ("none" if name == "overlays" else "all")
    return str(value) if name in ("decision", "position", "width", "height") and value is not None else value
