"""Where the plants grow, as one long list of leaves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

import numpy as np
from scipy import ndimage
from scipy.special import expit

from .leaves import CLOVER, GRASS, LEAF, PLANTAIN, SHAPE, SOIL, SPECTRA, WEED
from .site import CELL, CELLS, Plot, ground_points, smooth_noise

# The canopy's usual height in metres at each cut. Spring growth is the tallest.
SEASON_HEIGHTS = (0.26, 0.22, 0.18, 0.19, 0.16)
# How each band responds when a leaf holds less chlorophyll.
YELLOWING = np.array([-0.2, 0.7, 1.5, 0.6, -0.1])
STRAW = (0.08, 0.19, 0.20, 0.28, 0.36)
TURN = 2 * np.pi

Values = Union[float, np.ndarray]


def grow_sward(plots: list[Plot], seed: int, cut: int) -> np.ndarray:
    """Every leaf and clod on the site, lowest first."""
    chance = np.random.default_rng([seed, cut])
    sown = np.zeros(CELLS)
    for plot in plots:
        sown[plot.box.slices(CELL)] = 1
    gaps = _spots(chance, plots, 3)
    weeds = _spots(chance, plots, 5)
    plantains = _spots(chance, [plot for plot in plots if "plantain" in plot.mixture], 30)
    room = sown * _away_from(gaps, 0.1) * _away_from(weeds, 0.055) * _away_from(plantains, 0.035)
    clover = expit(4 * (_clover_tendency(plots, seed) + 0.5 * smooth_noise(chance, 0.04) + 0.25 * (cut - 1)))
    vigour = 1 + 0.13 * smooth_noise(chance, 0.2) + 0.06 * smooth_noise(chance, 0.04)
    # Plants are shorter along an open edge.
    canopy = SEASON_HEIGHTS[cut - 1] * vigour * (0.35 + 0.65 * ndimage.gaussian_filter(sown, 4))
    growth = _Growth(chance, canopy, smooth_noise(chance, 0.15))
    leaves = np.concatenate(
        [
            growth.clods(),
            growth.litter(),
            growth.grass(room * (1 - 0.9 * clover) + 0.004 * _away_from(ground_points(seed), 0.09)),
            growth.clover(room * (0.012 + clover)),
            growth.rosettes(PLANTAIN, plantains, count=28, length=0.125, slenderness=5.5),
            growth.rosettes(WEED, weeds, count=16, length=0.1, slenderness=2.1),
        ]
    )
    return leaves[np.argsort(leaves["z"] + leaves["rise"], kind="stable")]


def _clover_tendency(plots: list[Plot], seed: int) -> np.ndarray:
    """Clover keeps its places all season. The frames are dealt levels from poor to rich."""
    chance = np.random.default_rng(seed)
    frames = [frame for plot in plots for frame in plot.frames.values()]
    levels = np.zeros(CELLS)
    for frame, level in zip(frames, chance.permutation(np.linspace(-2.0, 1.4, len(frames)))):
        levels[frame.slices(CELL)] = level
    return np.asarray(ndimage.gaussian_filter(levels, 9) + 0.8 * smooth_noise(chance, 0.07))


def _spots(chance: np.random.Generator, plots: list[Plot], count: int) -> np.ndarray:
    corners = [plot.box.corners for plot in plots]
    return np.concatenate([chance.uniform(low + 0.08, high - 0.08, (count, 2)) for low, _, high, _ in corners])


def _cells_at(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (points[:, 1] / CELL).astype(int), (points[:, 0] / CELL).astype(int)


def _away_from(points: np.ndarray, radius: float) -> np.ndarray:
    free = np.ones(CELLS, bool)
    free[_cells_at(points)] = False
    return np.asarray(expit((ndimage.distance_transform_edt(free) * CELL - radius) / 0.008))


@dataclass(frozen=True)
class _Growth:
    chance: np.random.Generator
    canopy: np.ndarray
    # Nitrogen varies over the site, so that colour alone does not give the species away.
    hunger: np.ndarray

    def grass(self, density: np.ndarray) -> np.ndarray:
        bases = np.repeat(self._scatter(1900 * density), 5, axis=0)
        count, uniform = len(bases), self.chance.uniform
        tall = self.canopy[_cells_at(bases)] * uniform(0.35, 1.15, count)
        blades = self._leaves(GRASS, bases, 0.5 * tall, rise=0.5 * tall, bend=self.chance.normal(0, 0.28, count))
        blades["length"] = uniform(0.25, 0.55, count) * tall + 0.02
        blades["width"] = uniform(0.0025, 0.0048, count)
        # Blades lean with their neighbours. They start behind the tiller, so that it stays under them.
        blades["angle"] = self.chance.normal(1.5 * self.hunger[_cells_at(bases)], 1.3)
        blades["x"] -= 0.35 * blades["length"] * np.cos(blades["angle"])
        blades["y"] -= 0.35 * blades["length"] * np.sin(blades["angle"])
        blades["spectrum"][uniform(size=count) < 0.015] = STRAW
        return blades

    def clover(self, density: np.ndarray) -> np.ndarray:
        stalks = self._scatter(4200 * density)
        count, uniform = len(stalks), self.chance.uniform
        z = self.canopy[_cells_at(stalks)] * uniform(0.5, 1.0, count)
        length = uniform(0.012, 0.022, count)
        leaflets = np.repeat(self._leaves(CLOVER, stalks, z, length=length, width=0.8 * length, rise=0.003), 3)
        leaflets["angle"] += np.tile([0, 2.0, -2.0], count)
        leaflets["roll"] *= 0.5
        # Each leaflet tilts its own way.
        leaflets["spectrum"] *= self.chance.lognormal(0, 0.08, (3 * count, 1))
        return leaflets

    def rosettes(self, species: int, centres: np.ndarray, count: int, length: float, slenderness: float) -> np.ndarray:
        bases = np.repeat(centres, count, axis=0) + self.chance.normal(0, 0.008, (len(centres) * count, 2))
        age = self.chance.uniform(0.4, 1, len(bases))
        lengths = length * age * np.repeat(self.chance.uniform(0.75, 1.25, len(centres)), count)
        tall = self.canopy[_cells_at(bases)]
        leaves = self._leaves(species, bases, tall * (1.06 - 0.45 * age), length=lengths, rise=0.3 * tall)
        leaves["width"] = lengths / slenderness * self.chance.uniform(0.85, 1.2, len(bases))
        leaves["bend"] = self.chance.normal(0, 0.2, len(bases))
        # Successive leaves stand a golden angle apart.
        leaves["angle"] = self.chance.normal(2.39996 * np.arange(len(bases)), 0.35)
        return leaves

    def clods(self) -> np.ndarray:
        places = self._scatter(np.full(CELLS, 4000))
        size = self.chance.lognormal(np.log(0.009), 0.45, len(places))
        clods = self._leaves(SOIL, places, 0.1 * size, length=size, width=0.8 * size, rise=0.3 * size)
        clods["spectrum"] = np.outer(self.chance.lognormal(0, 0.2, len(places)), SPECTRA[SOIL])
        return clods

    def litter(self) -> np.ndarray:
        places = self._scatter(np.full(CELLS, 70))
        length, bend = self.chance.uniform((0.02, -0.3), (0.07, 0.3), (len(places), 2)).T
        straws = self._leaves(SOIL, places, 0.004, length=length, width=0.002, bend=bend)
        straws["spectrum"] = STRAW
        return straws

    def _scatter(self, per_square_metre: np.ndarray) -> np.ndarray:
        counts = self.chance.poisson(per_square_metre * CELL**2).ravel()
        rows, columns = np.unravel_index(np.repeat(np.arange(counts.size), counts), CELLS)
        return (np.column_stack([columns, rows]) + self.chance.random((len(rows), 2))) * CELL

    def _leaves(self, species: int, bases: np.ndarray, z: Values, **shape: Values) -> np.ndarray:
        count, normal = len(bases), self.chance.normal
        leaves = np.zeros(count, LEAF)
        shape.update(x=bases[:, 0], y=bases[:, 1], z=z, angle=self.chance.uniform(0, TURN, count))
        for name in SHAPE:
            leaves[name] = shape.get(name, 0)
        leaves["species"], leaves["roll"] = species, self.chance.uniform(-0.25, 0.25, count)
        yellowing = np.outer(normal(0.06 * self.hunger[_cells_at(bases)], 0.08), YELLOWING)
        leaves["spectrum"] = SPECTRA[species] * np.exp(yellowing + normal(0, 0.14, (count, 1)))
        return leaves
