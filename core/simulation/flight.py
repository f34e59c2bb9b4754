"""What the two cameras record of a sward: sunlight, shadows, blur and noise."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..imagery.bands import Band
from ..runner import Runner
from .leaves import SOIL, SPECTRA, paint_leaves
from .site import CELL_PIXELS, CELLS, PIXEL, coarsened, smooth_noise

# Each MicaSense band as a mixture of the five in which leaves are painted.
MICASENSE = {
    Band("Blue-444", "blue", 444): (0.88, 0, 0, 0, 0),
    Band("Blue", "blue", 475): (1, 0, 0, 0, 0),
    Band("Green-531", "green", 531): (0.2, 0.8, 0, 0, 0),
    Band("Green", "green", 560): (0, 1, 0, 0, 0),
    Band("Red-650", "red", 650): (0, 0.15, 0.87, 0, 0),
    Band("Red", "red", 668): (0, 0, 1, 0, 0),
    Band("Red edge-705", "rededge", 705): (0, 0, 0.5, 0.5, 0),
    Band("Red edge", "rededge", 717): (0, 0, 0, 1, 0),
    Band("Red edge-740", "rededge", 740): (0, 0, 0, 0.35, 0.65),
    Band("NIR", "nir", 840): (0, 0, 0, 0, 1),
}
# For each cut: the share of direct sun in the light, and the RGB camera's gains.
WEATHER = (
    (0.50, (1.00, 1.00, 1.00)),
    (0.58, (1.10, 1.05, 0.95)),
    (0.30, (0.90, 0.94, 1.04)),
    (0.55, (1.08, 1.00, 0.90)),
    (0.40, (0.92, 0.92, 1.00)),
)
# The halo holds every leaf that can shade a strip, so that strips join without a seam.
STRIP_ROWS, HALO = 225, 20


class Flight(NamedTuple):
    """`multispectral` has a pixel for each cell, and the rest one for each RGB pixel."""

    rgb: np.ndarray
    multispectral: np.ndarray
    height: np.ndarray
    species: np.ndarray


def fly(leaves: np.ndarray, seed: int, cut: int, runner: Runner) -> Flight:
    chance = np.random.default_rng([seed, cut, 1])
    dampness = np.exp(0.1 * smooth_noise(chance, 0.12) + 0.06 * smooth_noise(chance, 0.015))
    task = partial(_strip, leaves, dampness.astype(np.float32), seed, cut)
    strips = runner.map(task, range(0, CELLS[0] * CELL_PIXELS, STRIP_ROWS))
    return Flight(*(np.concatenate(parts, axis=-2) for parts in zip(*strips)))


def footprint(seed: int, cut: int) -> np.ndarray:
    """The cells that the photographs cover. Mosaics fray at their edges."""
    inside = ndimage.distance_transform_cdt(np.pad(np.ones(CELLS, bool), 1))[1:-1, 1:-1]
    return np.asarray(inside > 6 + 5 * np.tanh(smooth_noise(np.random.default_rng([seed, cut, 2]), 0.1)))


def _strip(leaves: np.ndarray, dampness: np.ndarray, seed: int, cut: int, top: int) -> Flight:
    chance = np.random.default_rng([seed, cut, 3, top])
    shape = (STRIP_ROWS + 2 * HALO, CELLS[1] * CELL_PIXELS)
    reflectance = np.multiply.outer(np.array(SPECTRA[SOIL], np.float32), 1 + 0.15 * _noise(chance, shape))
    height, species = np.zeros(shape, np.float32), np.full(shape, SOIL, np.uint8)
    paint_leaves(leaves, top - HALO, reflectance, height, species)

    sunshine, gains = WEATHER[cut - 1]
    cells = np.clip((np.arange(shape[0]) + top - HALO) // CELL_PIXELS, 0, CELLS[0] - 1)
    soil_tone = np.where(species == SOIL, dampness[cells].repeat(CELL_PIXELS, axis=1), np.float32(1))
    light = _light(height, sunshine)
    reflectance[:3] *= light * soil_tone
    # Leaves pass infrared on, so shadows are shallower there.
    reflectance[3:] *= np.sqrt(light) * soil_tone
    core = np.s_[..., HALO:-HALO, :]

    exposed = _blurred(reflectance[2::-1])[core] * np.array(gains, np.float32).reshape(3, 1, 1)
    rgb = 440 * np.sqrt(exposed) + 2 * _noise(chance, exposed.shape)
    mixtures = np.array([*MICASENSE.values()], np.float32)
    mixed = np.einsum("ij,jyx->iyx", mixtures, coarsened(reflectance[core], CELL_PIXELS))
    multispectral = mixed * (1 + 0.025 * _noise(chance, mixed.shape)) + 0.001 * _noise(chance, mixed.shape)
    return Flight(rgb.clip(0, 255).astype(np.uint8), multispectral.clip(0.001, 0.95), height[core], species[core])


def _light(height: np.ndarray, sunshine: float) -> np.ndarray:
    """The sun stands high in the south-west, and less of the sky is seen from deep in the canopy."""
    horizon = np.zeros_like(height)
    for step in (1, 2, 3, 5, 7, 10, 14):
        shaded = horizon[:-step, step:]
        np.maximum(shaded, height[step:, :-step] - np.float32(2.5 * step * PIXEL), out=shaded)
    # Thin leaves let some of the sun through.
    sun = 1 / (1 + 70 * np.maximum(horizon - height, 0))
    depth = np.maximum(ndimage.uniform_filter(height, 21) * np.float32(1.2) - height, 0)
    return np.asarray((sunshine * sun + 1.1 - sunshine) / (1 + 12 * depth + 170 * depth**2))


def _blurred(values: np.ndarray) -> np.ndarray:
    """The lens spreads a little of each pixel over its four neighbours."""
    neighbours = sum(np.roll(values, shift, axis) for shift in (-1, 1) for axis in (1, 2))
    return np.asarray(0.68 * values + 0.08 * neighbours)


def _noise(chance: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Uniform with unit variance, which is several times quicker to draw than normal."""
    return (chance.random(shape, np.float32) - 0.5) * 12**0.5
