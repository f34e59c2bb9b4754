"""Canopy height."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import SwardMapError
from ..tiles import Window
from .aligning import align
from .bands import Band
from .files import FileSource
from .image import Image

# In metres. Noise and settling soil put bare ground a little below its terrain model, but not this far.
LOWEST_MEDIAN = -0.2


class HeightFigures(NamedTuple):
    median: float
    negative_share: float


TALLEST_CANOPY = 8.0


def as_height(image: Image) -> Image:
    """A raster of heights, as the band `height`."""
    source = image.source
    grey_picture = isinstance(source, FileSource) and source.dtype == "uint8" and bool(source.alphas)
    if len(image.bands) != 1 or grey_picture or image.paletted:
        single = "a colour palette" if image.paletted else "8-bit greys and an alpha band"
        content = f"{len(image.bands)} bands" if len(image.bands) != 1 else single
        raise SwardMapError(
            f"“{image.name}” has {content}, so it is a picture and does not hold heights. Export "
            "the elevation model with its raw values, not as a rendered image."
        )
    return replace(image, bands=(Band("height", "height"),))


def above(surface: Image, ground: Image) -> Image:
    """The surface's height over the ground, on the surface's grid. Negative heights are kept."""
    return replace(surface, source=_Difference(surface, align(ground, surface.grid)))


def lowered(height: Image, offset: float) -> Image:
    return height.derive(height.bands, _Minus(offset))


def plausible_figures(height: Image, highest_median: float, levelled: bool) -> HeightFigures:
    """Figures from a sample of the pixels. `levelled` says whether bare ground has already set the zero."""
    values = height.sample(may_be_empty=True)[0]
    if not len(values):
        raise SwardMapError(
            f"“{height.name}” and the terrain model have no valid pixel in common. Check that both show the same "
            "field, and check their nodata values."
        )
    median = float(np.median(values))
    if not LOWEST_MEDIAN <= median <= highest_median:
        advice = (
            "Check that the BARE_GROUND patches lie on bare soil all over the field, and that heights are in metres."
            if levelled
            else "The two models probably differ in vertical datum, such as ellipsoid against sea level. Give "
            "patches of bare soil as BARE_GROUND to level them."
        )
        other = "If the crop is that tall, raise MAX_MEDIAN." if median > 0 else ""
        if median < 0 and not levelled:
            other = "Check too that DSM and DTM are not swapped."
        raise SwardMapError(
            f"The median canopy height would be {median:.2f} m, and only {LOWEST_MEDIAN:g} to {highest_median:g} m "
            f"is plausible. {advice} {other}".strip()
        )
    return HeightFigures(median, float((values < 0).mean()))


@dataclass(frozen=True)
class _Difference:
    surface: Image
    ground: Image

    def read(self, window: Window) -> np.ndarray:
        values = self.surface.read(window)
        return values if np.isnan(values).all() else np.asarray(values - self.ground.read(window))


@dataclass(frozen=True)
class _Minus:
    offset: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values - self.offset


def require_canopy(height: Image) -> None:
    """A surface model, or heights in centimetres, would give a wrong map without any other sign."""
    if abs(typical := np.median(height.sample(20_000))) > TALLEST_CANOPY:
        raise SwardMapError(
            f"The median of “{height.name}” is {typical:.3g}, so it is no canopy height in metres. Make one from "
            "the surface model with “Canopy height”."
        )
