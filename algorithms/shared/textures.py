"""The parameters that the two texture tools share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p

if TYPE_CHECKING:
    from ...core.features.grey_levels import GreyLevels
    from ...core.imagery.image import Image
    from ..framework.job import Job

ANGLES = (0, 45, 90, 135)
# A cell of the matrix is numbered in 16 bits.
MOST_LEVELS = 256


def matrix_settings(levels: int) -> list[Any]:
    return [
        p.integer("LEVELS", "Grey levels", "The values are cut into this many equal steps.", levels, 2, MOST_LEVELS),
        p.choice(
            "DIRECTION",
            "Direction",
            "From a pixel to its neighbour, in degrees anticlockwise from along a row. “all” adds the counts of the "
            "four.",
            ["all", *map(str, ANGLES)],
        ),
        p.number(
            "MINIMUM",
            "Value of the lowest level",
            "Left empty, 0 where the value scale is known, and otherwise from a sample. The log gives it.",
            *(None, -1e30, 1e30, True),
        ),
        p.number(
            "MAXIMUM",
            "Value of the highest level",
            "Left empty, the value scale, such as 255, and otherwise from a sample. Dates compare only when they "
            "have the same limits.",
            *(None, -1e30, 1e30, True),
        ),
    ]


def chosen_angles(job: Job) -> tuple[int, ...]:
    direction = job.choice("DIRECTION")
    return ANGLES if direction == "all" else (int(direction),)


def chosen_levels(job: Job, image: Image) -> tuple[GreyLevels, ...]:
    """One for each band."""
    from ...core.features.grey_levels import grey_levels

    settings = (job.integer("LEVELS"), job.optional_number("MINIMUM"), job.optional_number("MAXIMUM"))
    found = tuple(grey_levels(image, position, *settings) for position in range(len(image.bands)))
    for band, levels in zip(image.bands, found):
        sampled = not band.full_scale and None in settings
        advice = " These come from a sample. To compare dates, give both MINIMUM and MAXIMUM." * sampled
        job.runner.info(f"“{band.name}” has {levels.count} grey levels from {levels.low:g} to {levels.high:g}.{advice}")
    return found
