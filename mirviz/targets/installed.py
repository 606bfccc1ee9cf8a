"""Add, check and remove the user's own tables."""

from collections.abc import Callable, Collection
from contextlib import suppress

from mirviz.errors import MirvizError
from mirviz.targets import detect, hand_kept, search_path
from mirviz.targets.generate import generate
from mirviz.targets.search_path import GENERATED_FILES, TableFolder, read_manifest, user_folder
from mirviz.targets.target import LOADED, load


def add_tables(
    llvm_config: str, names: Collection[str] = (), report: Callable[[str], None] = lambda _: None
) -> dict[str, TableFolder]:
    """Generate the tables of the targets named, or of all in that build of LLVM, into the user's folder."""
    written = generate(llvm_config, user_folder(), names, report)
    search_again()
    return {name: read_manifest(user_folder() / name) for name in written}


def remove_tables(names: Collection[str]) -> None:
    own = {name: user_folder() / name for name in search_path.target_folders()}
    for name in names:
        if name not in own or not any((own[name] / file).exists() for file in GENERATED_FILES):
            raise MirvizError(f"holds no tables for '{name}'", str(user_folder()))
    for name in names:
        for file in GENERATED_FILES:
            (own[name] / file).unlink(missing_ok=True)
        with suppress(OSError):  # it holds a file of the user's
            own[name].rmdir()
    search_again()


def checked_tables(name: str) -> TableFolder | None:
    """Return a target's tables once all its files have been read. Raises `MirvizError` if one is damaged."""
    hand_kept.hand_kept(name)
    if tables := load(name).tables:
        for file in GENERATED_FILES[1:]:
            tables.read(file)
    return tables


def search_again() -> None:
    """Forget which targets there are. Functions that were read before keep the target that they have."""
    found = (search_path.target_folders, search_path.table_folder, hand_kept.hand_kept, hand_kept.all_quirks)
    for cached in (*found, detect.owners, detect.owner_of_variant):
        cached.cache_clear()
    LOADED.clear()
