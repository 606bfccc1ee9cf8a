"""Open one run: an input of any kind, a workspace included, with one set of options."""

from mirviz.sources import Input, Options, Source, open_source
from mirviz.sources.languages import is_workspace


def open_run(origin: Input, options: Options | None = None) -> Source:
    """Return the run's source of steps. A command that needs each run once calls this; `Project` also keeps it."""
    data = origin.read()
    if not is_workspace(origin.name, data):
        return open_source(origin, options, data)
    from mirviz.project.workspace.source import open_workspace  # it would add a quarter to start-up

    return open_workspace(origin, options or Options(), data)
