"""What people add to a flight: patches drawn on the mosaic, and the weights of the harvested frames."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from .flight import Flight
from .leaves import CLASSES, CLOVER, GRASS, PLANTAIN, SOIL, WEED
from .site import CELL, CELL_PIXELS, CELLS, PIXEL, Box, Plot, coarsened

# The most patches in a plot. Scarce classes come first, so that the others leave them room.
PATCHES_PER_PLOT = {SOIL: 4, WEED: 4, PLANTAIN: 12, CLOVER: 14, GRASS: 14}
# Grams of dry matter in a cubic metre of canopy. Clover spreads thin, flat leaves over little mass.
BULK_DENSITY = {GRASS: 1500, CLOVER: 900, PLANTAIN: 1000, WEED: 800}
# Grass also grows unseen under broad leaves, at this share of its usual density.
UNDERGROWTH = 0.25


def draw_patches(
    species: np.ndarray, plots: list[Plot], chance: np.random.Generator
) -> Iterator[tuple[Plot, str, np.ndarray]]:
    """Outlines that lie within a plot and do not overlap, each with its plot and class."""
    free = np.ones(CELLS, bool)
    for code, most in PATCHES_PER_PLOT.items():
        # The eye takes in a patch as a whole, and overlooks a stray blade.
        share = ndimage.gaussian_filter(coarsened((species == code).view(np.uint8), CELL_PIXELS), 1.2)
        for plot in plots:
            cells = plot.box.slices(CELL)
            for outline in _outlines(share[cells], free[cells], most, chance):
                yield plot, CLASSES[code], outline * CELL + (plot.box.x, plot.box.y)


def _outlines(share: np.ndarray, free: np.ndarray, most: int, chance: np.random.Generator) -> Iterator[np.ndarray]:
    """Each outline grows along rays from a clear spot until the species gives out. Updates `free`."""
    rows, columns = np.indices(share.shape) + 0.5
    appeal = ndimage.uniform_filter(share, 5) + chance.uniform(0, 0.15, share.shape)
    for _ in range(most):
        usable = np.pad((free & (share > 0.6))[1:-1, 1:-1], 1)
        roomy = ndimage.minimum_filter(usable, 5)
        if not roomy.any():
            return
        best = np.argmax(appeal * roomy)
        centre = np.array([columns.flat[best], rows.flat[best]])
        angles = (np.arange(14) + chance.uniform(-0.3, 0.3, 14)) * -2 * np.pi / 14
        rays = np.column_stack([np.cos(angles), np.sin(angles)])
        x, y = (centre + np.arange(0.5, 12, 0.5)[:, None, None] * rays).astype(int).T
        clear = usable[y.clip(0, len(share) - 1), x.clip(0, share.shape[1] - 1)]
        oblong = chance.uniform(5, 8) * (1 + 0.35 * np.cos(2 * angles + chance.uniform(0, 2 * np.pi)))
        reach = np.minimum(0.5 * clear.cumprod(axis=1).sum(axis=1), oblong)
        # A hand rounds off spikes, and wavers.
        reach = np.minimum(reach, ndimage.uniform_filter1d(reach, 3, mode="wrap"))
        reach *= chance.uniform(0.82, 1, 14)
        free &= np.hypot(columns - centre[0], rows - centre[1]) > reach.max() + 1.5
        yield centre + reach[:, None] * rays


def harvest(flight: Flight, frame: Box, chance: np.random.Generator) -> dict[str, float]:
    """Grams of dry matter of each species in a frame."""
    species, height = flight.species[frame.slices(PIXEL)], flight.height[frame.slices(PIXEL)]
    volumes = {code: float(height[species == code].sum(dtype=float)) * PIXEL**2 for code in BULK_DENSITY}
    volumes[GRASS] += UNDERGROWTH * (sum(volumes.values()) - volumes[GRASS])
    # Cutting height errs for the whole frame, and sorting for each species.
    whole = chance.lognormal(0, 0.08)
    return {
        CLASSES[code]: round(volume * BULK_DENSITY[code] * whole * chance.lognormal(0, 0.13), 1)
        for code, volume in volumes.items()
    }
