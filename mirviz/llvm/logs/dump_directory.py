"""Read the folder that `-ir-dump-directory` fills, with a file for each dump, as one log."""

import re
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError

#: `57-<module's hash>-machine-function-<function's hash>-MachineCSEPass-after.ll`
_NAME = re.compile(r"(\d+)-([\da-f]+)-machine-function-.*-(before|after|invalidated)\.ll")


def read_dump_directory(folder: Path) -> bytes:
    """Return the machine dumps of each module, in the order of their passes."""
    try:
        named = [(found, path) for path in folder.iterdir() if (found := _NAME.fullmatch(path.name))]
    except OSError as error:
        raise MirvizError(f"cannot be read: {error.strerror}", str(folder)) from None
    if not named:
        raise MirvizError(
            "is a directory with no machine dumps; give a file, or the folder that llc fills with "
            "-enable-new-pm -print-after-all -ir-dump-directory=FOLDER",
            str(folder),
        )
    log = bytearray()
    for _, path in sorted(named, key=lambda each: (each[0][2], int(each[0][1]), each[0][3] != "before")):
        log += files.read_bytes(path)
        if len(log) > files.MAX_FILE_BYTES:
            raise MirvizError(f"holds more than the limit of {files.MAX_FILE_BYTES >> 20} MB", str(folder))
    return bytes(log)
