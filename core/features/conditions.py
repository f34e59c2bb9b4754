"""The same image as other days and cameras would show it.

Texture depends on focus, wind and the photogrammetry as much as on the plants. A model that has seen only
one sharpness takes a slightly softer flight for another species, so training also sees these variants.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imagery.image import Image
from ..tiles import Window
from .filters import Field

SOFTER, SHARPER = (0.7, -1.0), (1.0, 0.7)
EXPOSURE = 1.3
# A colour camera guesses its white balance. A multispectral one is calibrated against a panel.
GUESSED_CAST, CALIBRATED_CAST = 0.06, 0.02


def other_conditions(spectral: Image) -> list[Image]:
    """Four variants, in which sharpness, colour cast and exposure vary independently of each other."""
    cast = GUESSED_CAST if spectral.find("nir") is None else CALIBRATED_CAST
    along_spectrum = np.linspace(-cast, cast, len(spectral.bands))
    variants = []
    for focus, tilt, exposure in ((SOFTER, 1, -1), (SOFTER, -1, 1), (SHARPER, 1, 1), (SHARPER, -1, -1)):
        gains = (1 + tilt * along_spectrum) * EXPOSURE**exposure
        variants.append(replace(spectral, source=_Altered(spectral, *focus, tuple(gains))))
    return variants


@dataclass(frozen=True)
class _Altered:
    image: Image
    sigma: float
    # How much of the difference from the blurred image is added. −1 gives the blurred image itself.
    amount: float
    gains: tuple[float, ...]

    def read(self, window: Window) -> np.ndarray:
        around = window.grown(3)
        values, inner = self.image.read(around), window.slices(around)
        blurred = np.moveaxis(Field.of(values, around).blurred(self.sigma).weighted[inner], 2, 0)
        values = values[(..., *inner)]
        with np.errstate(invalid="ignore"):
            detail = values - blurred[:-1] / blurred[-1]
        return np.asarray((values + np.float32(self.amount) * detail) * np.array(self.gains, np.float32)[:, None, None])
