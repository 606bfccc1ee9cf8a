"""Explain why Qt cannot be loaded, and what to install."""

import re

from mirviz.errors import MirvizError

_INSTALL = (
    "On Debian or Ubuntu: sudo apt install libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def missing_library(error: Exception) -> MirvizError:
    name = re.search(r"lib[\w+.-]+\.so[\d.]*", str(error))
    what = f"Qt needs the system library {name[0]}, which is missing" if name else f"Qt cannot be loaded: {error}"
    return MirvizError(f"{what}. {_INSTALL}")
