"""The names of measured columns, and which columns of a table are features. It loads nothing heavy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from ..catalogue import index_catalogue
from ..short_names import ENDS, TEXTURE_ENDS, short_name
from .catalogue import SHAPES, STATISTICS

WIDTH_COLUMNS = (
    *("gyration_diameter", "feret_max", "feret_max_direction", "feret_min", "feret_min_direction"),
    *("feret_mean", "feret_max_across", "feret_min_across", "feret_volume"),
)
# The wetland study's sixth measure is `area`. Plain names, such as density, are often taken by field data.
OBJECT_COLUMNS = ("object_shape_index", "object_density", "object_asymmetry", "object_compactness", "object_roundness")

WINDOW_TEXTURES = ("mean", "variance", "entropy", "homogeneity", "contrast", "dissimilarity", "asm", "correlation")
OBJECT_TEXTURES = ("mean", "std", *WINDOW_TEXTURES[2:])

# An input column gets this prefix when a new column takes its name.
REPLACED_PREFIX = "input_"

_SHAPES = {
    name: column for column in (*SHAPES, *WIDTH_COLUMNS, *OBJECT_COLUMNS) for name in (column, short_name(column))
}
_ENDINGS = (*ENDS, *ENDS.values(), *(f"_{name}" for name in STATISTICS))
_HEIGHTS = ("height", "chm", "dsm", "ndsm", "dtm", "dem", "elevation")
_NEVER_A_FEATURE = re.compile(
    rf"(^|.*[\W_])(id|fid|objectid|cat|dn)(_\d+)?|id[\W_].*|(plot|segment|object|sample)id|({REPLACED_PREFIX}|in_|prob_|held_).*"
    r"|(label|class|group|fold|flight|date|plot|subplot|rep|replicate|block|row|column)(_\d+|_code)?"
    r"|confidence|prediction|lower|upper|outside_training|clean_share"
    r"|x|y|lon|lat|epsg|corner.*_[xyz]|.*(longitude|latitude|easting|northing).*"
    # A compass direction follows the wind and the sun of one day.
    r"|.*_direction"
)


def is_shape(column: str) -> bool:
    return column in _SHAPES


def is_from_pixels(column: str) -> bool:
    return column.endswith(_ENDINGS) and not is_shape(column)


def texture_names(band: str, measures: Sequence[str]) -> list[str]:
    return [f"{band}_glcm_{measure}" for measure in measures]


def feature_family(column: str) -> str:
    """One of spectral, index, height, geometry, texture and context. What is not known counts as spectral."""
    name = _long_names().get(column, column).casefold()
    return next((family for family, pattern in _families().items() if pattern.search(name)), "spectral")


@cache
def _families() -> dict[str, re.Pattern[str]]:
    """The first that matches counts. Only the end of a name tells, since the start may be the user's prefix."""

    def ending_in(names: Sequence[str], then: str = "") -> str:
        return rf"(^|[\W_])({'|'.join(re.escape(name.casefold()) for name in names)}){then}$"

    statistic = rf"([\W_\d]*\d)?({'|'.join(_ENDINGS)})?"
    patterns = {
        "texture": rf"glcm|({'|'.join(TEXTURE_ENDS.values())})$",
        "geometry": ending_in(list(_SHAPES)),
        "context": r"(_near|_wide|(brightness|greenness)_[a-z_]+\d)_mean$",
        "height": ending_in(_HEIGHTS, statistic),
        "index": ending_in([*index_catalogue(), "formula"], statistic),
    }
    return {family: re.compile(pattern) for family, pattern in patterns.items()}


@cache
def _long_names() -> dict[str, str]:
    """What a shapefile's checksums hide, for the bands whose names are known."""
    bands = [*_HEIGHTS, *index_catalogue(), *texture_names("grey", WINDOW_TEXTURES)]
    columns = [f"{band}_{statistic}" for band in bands for statistic in STATISTICS]
    return {short_name(column): column for column in columns}


def likely_features(columns: Sequence[str], has_geometry: bool) -> list[str]:
    """On objects that were measured in an image, those measurements. Elsewhere, all that may be one."""
    allowed = [column for column in columns if not _NEVER_A_FEATURE.fullmatch(_SHAPES.get(column, column).casefold())]
    if has_geometry and any(map(is_from_pixels, allowed)):
        return [column for column in allowed if is_from_pixels(column) or is_shape(column)]
    return allowed


def outdated_columns(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """What an earlier map said of some plots, which would otherwise pass for the new map's figures."""
    if not (
        {"mapped", "flight"} & set(new) and {"mapped", "outside_training", short_name("outside_training")} & set(old)
    ):
        return []
    results = (
        r"(area|cover|share|prob|held|ar|cv|sh)_.*|flight|date|mapped|confidence|prediction|lower|upper|clean_share|"
        r"total_kg|outside.*"
    )
    return [name for name in old if re.fullmatch(results, name)]
