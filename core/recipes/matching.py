"""Making a new image like the one that a recipe was made for: its bands, its value scale and its pixel size."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..errors import SwardMapError, listed
from ..features.colour import typical_brightness
from ..imagery.aligning import align
from ..imagery.grid import Grid
from ..imagery.his import unknown_scale
from ..imagery.image import Image
from ..runner import Runner
from .recipe import Recipe, RecipeBand

# Resampling blurs more than a difference of this size matters.
SAME_PIXELS = 1.1
# Detail that was never recorded cannot be brought back.
COARSEST_PIXELS = 2.05
LIKE_BRIGHTNESS = 2.5


class Values(Protocol):
    """What any recipe knows of the training image's values."""

    @property
    def bands(self) -> tuple[RecipeBand, ...]: ...

    @property
    def full_scale(self) -> float | None: ...

    @property
    def brightness(self) -> float: ...


def match_values(recipe: Values, mosaic: Image) -> Image:
    spectral = _match_bands(recipe, mosaic)
    return scaled(spectral, _gain(recipe, spectral), recipe.full_scale)


def match_image(recipe: Recipe, mosaic: Image, runner: Runner) -> Image:
    spectral = match_values(recipe, mosaic)
    grid = _match_grid(recipe, spectral, runner)
    return align(spectral, grid, "average" if grid.pixel_size > spectral.grid.pixel_size else "cubic")


def _match_bands(recipe: Values, mosaic: Image) -> Image:
    mosaic.require(list(dict.fromkeys(band.role for band in recipe.bands)), "The model")
    positions = [mosaic.find(band.role, band.wavelength) or 0 for band in recipe.bands]
    if len(set(positions)) < len(positions):
        raise SwardMapError(
            f"The model needs the bands {listed(band.name for band in recipe.bands)}, and “{mosaic.name}” has "
            f"only {listed(mosaic.band_names)}. Train a model on a flight with this camera."
        )
    matched = mosaic.select(positions)
    pairs = zip(matched.bands, recipe.bands)
    return replace(matched, bands=tuple(replace(its, **ours._asdict(), chosen=False) for its, ours in pairs))


def common_scale(spectral: Image) -> float | None:
    scales = {band.full_scale for band in spectral.bands}
    return scales.pop() if len(scales) == 1 else None


def _gain(recipe: Values, spectral: Image) -> float:
    theirs = common_scale(spectral)
    if recipe.full_scale and theirs:
        return recipe.full_scale / theirs
    if recipe.full_scale:
        raise unknown_scale("The model", spectral)
    ratio = typical_brightness(spectral) / recipe.brightness
    if not 1 / LIKE_BRIGHTNESS < ratio < LIKE_BRIGHTNESS:
        raise SwardMapError(
            f"The values of “{spectral.name}” are {ratio:.3g} times those of the training image, whose scale was "
            "not known. Give VALUE_SCALE both when training and here."
        )
    return 1.0


def _match_grid(recipe: Recipe, spectral: Image, runner: Runner) -> Grid:
    grid = spectral.grid
    if recipe.pixel_size is None or not grid.crs:
        if recipe.pixel_size is not None or grid.crs:
            runner.warn(f"Without a CRS on both, “{spectral.name}” is taken to have the training image's pixel size.")
        return grid
    sides = np.linalg.norm(grid.ground_matrix, axis=0)
    sizes = f"pixels of {1000 * grid.pixel_size:.3g} mm, and the model was trained on {1000 * recipe.pixel_size:.3g} mm"
    if grid.pixel_size > COARSEST_PIXELS * recipe.pixel_size:
        raise SwardMapError(
            f"“{spectral.name}” has {sizes}. Train on a flight at this height, or on one resampled to it."
        )
    if (np.abs(np.log(sides / recipe.pixel_size)) < np.log(SAME_PIXELS)).all():
        return grid
    if grid.pixel_size > 1.3 * recipe.pixel_size:
        runner.warn(f"“{spectral.name}” has {sizes}. It lacks detail that the model uses, so check the map.")
    runner.info(f"“{spectral.name}” is resampled to pixels of {1000 * recipe.pixel_size:.3g} mm.")
    return grid.rescaled(*(recipe.pixel_size / sides))


def scaled(image: Image, gain: float, full_scale: float | None) -> Image:
    bands = [replace(band, full_scale=full_scale, small_integers=False) for band in image.bands]
    return replace(image, bands=tuple(bands)) if gain == 1 else image.derive(bands, _Times(gain))


@dataclass(frozen=True)
class _Times:
    gain: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        # In float64, so that 8-bit values which were stored in 16 bits come back whole.
        return (values.astype(np.float64) * self.gain).astype(np.float32)
