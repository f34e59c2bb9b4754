"""Which band a texture is taken from, and how its values become grey levels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError, listed
from ..imagery.bands import COLOURS, Band, read_description
from ..imagery.image import Image
from ..kernels import kernel
from .colour import spectral_positions

# Without a value scale, this percentage of the sample lies beyond each limit, so that a spike does not set it.
TAIL = 0.1


@dataclass(frozen=True)
class GreyLevels:
    """Equal steps from `low` to `high`. Values beyond them get the first or the last level."""

    count: int
    low: float
    high: float
    # Whole numbers take up one unit each, so that 0 to 255 are 256 values.
    whole_numbers: bool

    def of(self, values: np.ndarray) -> np.ndarray:
        """Invalid pixels get −1."""
        span = self.high - self.low + self.whole_numbers
        return _quantise(values.ravel(), self.low, span, self.count).reshape(values.shape)


def grey_levels(image: Image, position: int, count: int, low: float | None, high: float | None) -> GreyLevels:
    """Limits that are not given come from the band's value scale, else from a sample of the whole image."""
    band = image.bands[position]
    if low is None or high is None:
        usual = (0.0, band.full_scale) if band.full_scale else _sampled_limits(image.select([position]))
        low, high = usual[0] if low is None else low, usual[1] if high is None else high
    if high <= low:
        raise SwardMapError(
            f"The grey levels of “{band.name}” would run from {low:g} to {high:g}. Give a MAXIMUM above the MINIMUM."
        )
    return GreyLevels(count, float(low), float(high), band.small_integers or band.full_scale in (255, 65535))


def _sampled_limits(image: Image) -> tuple[float, float]:
    sample = image.sample(may_be_empty=True)
    # Rounded as the log shows them, so that typing them in gives the same levels.
    low, high = (float(f"{value:g}") for value in np.percentile(sample if sample.size else [0], [TAIL, 100 - TAIL]))
    return low, high if high > low else low + max(abs(low), 1)


def one_band(image: Image, wanted: str) -> Image:
    """The band with a name, a role or a number."""
    names = [name.casefold() for name in image.band_names]
    role, wavelength = read_description(wanted)
    position = image.find(role, wavelength) if role else None
    if wanted.casefold() in names:
        position = names.index(wanted.casefold())
    elif wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        position = int(wanted) - 1
    if position is None:
        raise SwardMapError(
            f"“{image.name}” has no band “{wanted}”. Give a number from 1 to {len(names)} in BAND, or one of "
            f"{listed(image.band_names)}."
        )
    return image.select([position])


def grey_image(image: Image) -> Image:
    """The mean of red, green and blue, or else of the spectral bands that there are. A lone band is itself."""
    if len(image.bands) == 1 and not image.paletted:
        return image
    in_colour = image.paletted or all(image.find(role) is not None for role in COLOURS)
    positions = image.require(COLOURS, "Grey") if in_colour else spectral_positions(image)
    if not positions:
        raise SwardMapError(
            f"Grey is the mean of the colour bands, and those of “{image.name}” are {listed(image.band_names)}. "
            "Choose one in BAND, or give their roles in BANDS, like red=3,green=2,blue=1."
        )
    colours = image.select(positions)
    scales = {band.full_scale for band in colours.bands}
    grey = Band("grey", full_scale=scales.pop() if len(scales) == 1 else None)
    return colours.derive([grey], _mean)


def _mean(values: np.ndarray) -> np.ndarray:
    return np.asarray(values.mean(axis=0, keepdims=True))


@kernel
def _quantise(values: np.ndarray, low: float, span: float, count: int) -> np.ndarray:
    levels = np.empty(len(values), np.int16)
    for i in range(len(values)):
        place = (values[i] - low) * count / span
        levels[i] = -1 if np.isnan(place) else int(min(max(place, 0.0), count - 1.0))
    return levels
