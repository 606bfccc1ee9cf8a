"""A view is a function from a viewpoint to a picture. Panels and exports both take them from this table."""

from pkgutil import resolve_name

from mirviz.draw.picture import Picture
from mirviz.view.viewpoint import Viewpoint

VIEWS = {
    "cfg": "cfg:cfg_picture",
    "phi-web": "phi_web:phi_web_picture",
    "live-ranges": "live_ranges:live_ranges_picture",
    "interference": "interference:interference_picture",
    "registers": "registers:registers_picture",
}


def picture_of(view: str, viewpoint: Viewpoint) -> Picture:
    picture: Picture = resolve_name(f"{__name__}.{VIEWS[view]}")(viewpoint)
    return picture
