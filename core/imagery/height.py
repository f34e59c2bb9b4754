"""Canopy height."""

from __future__ import annotations

from dataclasses import replace

from ..errors import SwardMapError
from .bands import Band
from .image import Image


def as_height(image: Image) -> Image:
    """A raster of heights, as the band `height`."""
    if len(image.bands) != 1:
        raise SwardMapError(
            f"“{image.name}” has {len(image.bands)} bands, so it is a picture and does not hold heights. Export "
            "the elevation model with its raw values, not as a rendered image."
        )
    return replace(image, bands=(Band("height", "height"),))
