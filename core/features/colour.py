"""Colour taken apart into brightness, greenness and each band's share, so that exposure changes only the first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError, listed
from ..imagery.bands import COLOURS, USUAL_WAVELENGTH, Band
from ..imagery.image import Image

# Added to every band as a share of the typical brightness, so that the noise of deep shade has no colour.
FLOOR = 0.05

# The segmenters compare raw values with fixed amounts, so images are brought to this brightness.
LEVEL = 100.0


@dataclass(frozen=True)
class Greenness:
    """The weighted sum of some bands over their plain sum."""

    weights: dict[str, int]
    # Leaves lie above this, and soil and litter mostly below.
    plant_threshold: float


# In order of preference: NDVI, excess green, then what fewer bands allow.
GREENNESS = (
    Greenness({"nir": 1, "red": -1}, 0.25),
    Greenness(dict(zip(COLOURS, (-1, 2, -1))), 0.05),
    Greenness({"nir": 1, "green": -1}, 0.25),
    Greenness({"nir": 1, "blue": -1}, 0.25),
    Greenness({"green": 1, "red": -1}, 0.0),
)


def spectral_positions(image: Image) -> list[int]:
    return [position for position, band in enumerate(image.bands) if band.role in USUAL_WAVELENGTH]


def spectral_image(image: Image) -> Image:
    """The bands that measure reflected light, from blue to near infrared, named by role."""
    found = sorted(
        (band.wavelength or USUAL_WAVELENGTH[band.role], position)
        for position, band in enumerate(image.bands)
        if band.role in USUAL_WAVELENGTH
    )
    greenness_of(image)
    spectral = image.select([position for _, position in found])
    roles = [band.role for band in spectral.bands]
    names = [
        f"{role}{wavelength:g}" if roles.count(role) > 1 else str(role) for role, (wavelength, _) in zip(roles, found)
    ]
    return spectral.renamed(names)


def greenness_of(image: Image) -> Greenness:
    for greenness in GREENNESS:
        if all(image.find(role) is not None for role in greenness.weights):
            return greenness
    raise SwardMapError(
        f"Telling plants from soil needs a red band with a green or a near-infrared one, and the bands of "
        f"“{image.name}” are {listed(image.band_names)}. Give their roles in BANDS, like red=3,green=2,blue=1,nir=5."
    )


def typical_brightness(spectral: Image) -> float:
    brightness = spectral.sample().mean(axis=0)
    return float(np.median(brightness[brightness > 0])) if (brightness > 0).any() else 1.0


def level_weight(full_scale: float | None, brightness: float) -> float:
    """Shape is weighed against raw values, so 8-bit ones count as stored and others are brought near them."""
    return 1 if full_scale == 255 else LEVEL / brightness


def colour_image(spectral: Image, typical: float) -> Image:
    """`brightness` is the log of the bands' mean over the typical one."""
    weights = greenness_of(spectral).weights
    positions = spectral.require(list(weights), "Greenness")
    names = ["brightness", "greenness", *(f"{name}_share" for name in spectral.band_names)]
    return spectral.derive([Band(name) for name in names], _Colour(typical, dict(zip(positions, weights.values()))))


@dataclass(frozen=True)
class _Colour:
    typical: float
    greenness: dict[int, int]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        colour = np.empty((len(values) + 2, *values.shape[1:]), np.float32)
        lifted = np.maximum(values, 0, out=colour[2:])
        lifted += np.float32(FLOOR * self.typical)
        total = lifted.sum(axis=0)
        colour[0] = np.log(total / np.float32(len(values) * self.typical))
        above = sum(np.float32(weight) * lifted[position] for position, weight in self.greenness.items())
        colour[1] = above / sum(lifted[position] for position in self.greenness)
        lifted /= total
        return colour
