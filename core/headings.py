"""Finding a table's column by what people usually call it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .errors import SwardMapError, listed

# In lower case, without spaces, punctuation or a unit.
EASTINGS = ("x", "e", "east", "easting", "xcoord", "pointx", "utmx", "lon", "long", "lng", "longitude")
NORTHINGS = ("y", "n", "north", "northing", "ycoord", "pointy", "utmy", "lat", "latitude")
ELEVATIONS = (
    *("z", "zcoord", "pointz", "h", "height", "elevation", "elev", "ele", "altitude", "alt", "level"),
    *("groundz", "groundheight", "groundlevel", "ellipsoidalheight", "orthometricheight"),
)
PLOT_NUMBERS = ("plot", "plotid", "plotno", "plotnr", "plotnum", "plotnumber")


def obvious_column(columns: Sequence[str], usual: Sequence[str], owner: str, parameter: str) -> str | None:
    """The one column with a usual name, if there is any. `owner` and `parameter` are for the message."""
    found = [column for column in columns if _bare(column) in usual]
    if len(found) > 1:
        raise SwardMapError(f"{owner} has the columns {listed(found)}. Choose the right one as {parameter}.")
    return next(iter(found), None)


def no_obvious_column(columns: Sequence[str], what: str, owner: str, parameter: str) -> SwardMapError:
    return SwardMapError(
        f"It is not clear which column of {owner} holds {what}. Choose it as {parameter}. "
        f"The columns are {listed(columns, 30) or 'none'}."
    )


def _bare(column: str) -> str:
    return re.sub(r"[(\[].*[)\]]|[ _]m$|[\W_]", "", column.strip().casefold())
