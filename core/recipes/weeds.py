"""The recipe of a weed model: how the mosaic is matched and segmented, the cells' size, and what chips are cut from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..errors import SwardMapError
from ..imagery.image import Image
from ..imagery.indices import index_image
from .checking import checked, checked_names
from .recipe import Recipe

# The side of a chip in pixels. GoogLeNet halves it five times, and the study's chips had about 60.
SMALLEST_CHIP, LARGEST_CHIP = 32, 64
MOST_CHANNELS = 16


@dataclass(frozen=True)
class WeedRecipe:
    image: Recipe
    # In metres.
    cell_side: float
    # For a network: the bands or indices of its chips, and their side in pixels.
    channels: tuple[str, ...]
    chip_pixels: int
    # Whether training had a mask of artefacts.
    masked: bool = False
    features: str = "weeds"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(stored: Any) -> WeedRecipe:
        return WeedRecipe(
            Recipe.from_json(stored["image"]),
            checked(stored["cell_side"], float, 1e-9, 1e9),
            tuple(checked_names(stored["channels"], 0, MOST_CHANNELS)),
            checked(stored["chip_pixels"], int, SMALLEST_CHIP, LARGEST_CHIP),
            checked(stored["masked"], bool),
        )


def usual_channel(spectral: Image) -> str:
    """The study's index, else the nearest that the bands allow."""
    needs = {"GNDVI": ("nir", "green"), "NDVI": ("nir", "red"), "ExG": ("red", "green", "blue"), "green": ("green",)}
    return next((name for name, roles in needs.items() if None not in map(spectral.find, roles)), "nir")


def channel_image(spectral: Image, channels: Sequence[str]) -> Image:
    # A band's number would mean another band in the next mosaic.
    if len(channels) > MOST_CHANNELS or any(
        not re.fullmatch(r"(?!b(and)?\d)[a-z][\w -]*", name, re.IGNORECASE) for name in channels
    ):
        raise SwardMapError(f"CHIP_BANDS takes up to {MOST_CHANNELS} roles or indices, such as GNDVI, red, rededge.")
    return index_image(spectral, [], ";".join(re.sub(r"[ -]", "_", name) for name in channels))
