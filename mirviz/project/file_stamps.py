"""Detect that a file which a timeline depends on has changed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import chooses_passes
from mirviz.llvm.run.tools import find, program_files
from mirviz.sources import Language, Options

#: None for a file that is not there.
Stamp = tuple[int, ...] | None


def stamp_of(path: Path | None) -> Stamp:
    """Return a value that changes with the file. A pipe or a device has none, since it cannot be read again."""
    with suppress(OSError, ValueError):
        if path and path.is_file():
            status = path.stat()
            return status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode
    return None


def are_current(stamps: Mapping[str, Stamp]) -> bool:
    """Return whether none of the files has changed."""
    return all(stamp_of(Path(name)) == stamp for name, stamp in stamps.items())


def tool_stamps(options: Options, language: Language) -> dict[str, Stamp]:
    """Return the stamps of the programs that compile an input in this language."""
    paths: list[Path] = []
    real_passes = any(name.startswith("llc:") for name in options.passes or ())
    resumes = language is Language.MIR and any(map(chooses_passes, options.flags))
    if language is Language.IR or real_passes or resumes or (language.needs_clang and options.llc):
        paths += _parts_of("llc", options.llc)
    if language.needs_clang:
        paths += _parts_of("clang", options.clang)
    return {str(path): stamp for path in paths if (stamp := stamp_of(path))}


def _parts_of(program: str, own: str | None) -> list[Path]:
    try:
        path = Path(find(program, own).path)
    except MirvizError:  # running it will say so
        return []
    return program_files(path) if own else [path]
