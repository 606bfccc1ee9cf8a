"""Find a source file's command in the nearest compile_commands.json."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.clang_flags import CompileCommand, read_command
from mirviz.processes import split_command

NAME = "compile_commands.json"
_WAY_OUT = "make it again, or give the whole compile command after --"


class DatabaseEntry(NamedTuple):
    database: Path
    #: None if the nearest database does not list the file, and no other does.
    command: CompileCommand | None
    #: How many commands the database has for the file. The first is taken.
    commands: int = 0


def find_entry(source: Path) -> DatabaseEntry | None:
    """Search each folder above the file and its `build*` folders, nearest first. Return None if none has a database."""
    nearest, real = None, os.path.realpath(source)
    for database in _databases(Path(os.path.abspath(source))):  # noqa: PTH100 (links must stay, and `..` must go)
        nearest = nearest or DatabaseEntry(database, None)
        if found := [entry for entry in _entries(database) if _compiles(entry, database, real)]:
            return DatabaseEntry(database, _command(found[0], database), len(found))
    return nearest


def _databases(source: Path) -> Iterator[Path]:
    for folder in source.parents:
        with suppress(OSError):
            candidates = (
                folder / NAME,
                *sorted(folder.glob(f"build*/{NAME}")),
                *sorted(folder.glob(f"build*/*/{NAME}")),
            )
            yield from filter(Path.is_file, candidates)


def _entries(database: Path) -> list[Any]:
    try:
        # Build systems write the bytes of a path as they are, whatever their encoding.
        entries = json.loads(files.decode(files.read_bytes(database), "surrogateescape"))
    except json.JSONDecodeError as error:
        message = f"this is not JSON ({error.msg.lower()}); {_WAY_OUT}"
        raise MirvizError(message, str(database), error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        entries = None
    if not isinstance(entries, list):
        raise MirvizError(f"this is not a list of compile commands; {_WAY_OUT}", str(database), 1, 1)
    return entries


def _folder(entry: dict[str, Any], database: Path) -> Path:
    return database.parent / str(entry.get("directory", ""))


def _compiles(entry: Any, database: Path, real: str) -> bool:
    if not isinstance(entry, dict) or not isinstance(file := entry.get("file"), str):
        return False
    with suppress(ValueError):  # a NUL in the path
        # Resolving links is slow, so it is left for the entries with the right name.
        return Path(file).name == Path(real).name and os.path.realpath(_folder(entry, database) / file) == real
    return False


def _command(entry: dict[str, Any], database: Path) -> CompileCommand:
    words = entry.get("arguments")
    if words is None and isinstance(entry.get("command"), str):
        with suppress(ValueError):
            words = split_command(entry["command"])
    if not words or not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise MirvizError(f"the command for {entry['file']} cannot be read; {_WAY_OUT}", str(database))
    # The first word is the compiler, whatever its name.
    return read_command(words if read_command(words).compiler else ["cc", *words[1:]], _folder(entry, database))
