"""What a leaf of each species looks like from above, and how leaves hide one another."""

from __future__ import annotations

import math

import numpy as np

from ..kernels import inlined, kernel
from .site import PIXEL

GRASS, CLOVER, PLANTAIN, WEED, SOIL = range(1, 6)
CLASSES = {GRASS: "grass", CLOVER: "clover", PLANTAIN: "plantain", WEED: "weed", SOIL: "soil"}

# Reflectance in blue, green, red, red edge and near infrared.
SPECTRA = {
    GRASS: (0.034, 0.130, 0.060, 0.24, 0.48),
    CLOVER: (0.044, 0.132, 0.053, 0.25, 0.57),
    PLANTAIN: (0.048, 0.140, 0.074, 0.26, 0.47),
    WEED: (0.030, 0.148, 0.074, 0.30, 0.53),
    SOIL: (0.066, 0.104, 0.136, 0.17, 0.22),
}
# Wax and hairs reflect every band alike.
SHEEN = 0.07

# A leaf starts at (x, y, z) and points along `angle`. Its tip lies `bend` lengths to the side and `rise`
# metres higher. `roll` is how far one half turns to the sun.
SHAPE = ("x", "y", "z", "angle", "length", "width", "bend", "rise", "roll")
LEAF = np.dtype([*((name, float) for name in SHAPE), ("species", np.uint8), ("spectrum", np.float32, 5)])


@inlined
def _outline(species: int, along: float) -> float:
    """The share of its full width that a leaf has, from its base at 0 to its tip at 1."""
    if species == GRASS:
        return min(1.0, 2.5 * (1 - along))
    if species == PLANTAIN:
        return max(0.15 * (1 - along), 6.75 * along * along * (1 - along) * (1.33 - along / 2))
    oval = 2 * math.sqrt(along * (1 - along))
    if species == WEED:
        return oval * (0.92 + 0.08 * math.sin(24 * along)) * (0.7 + 0.5 * along)
    return oval * min(1.0, 0.45 + 1.1 * along)


@inlined
def _markings(species: int, along: float, across: float) -> float:
    """How pale a spot is. `across` runs from the midrib at 0 to the edge at 1."""
    if species == CLOVER:
        return max(0.0, 1 - abs(along - 0.62 + 0.3 * across) / 0.13)
    if species == PLANTAIN:
        return 0.25 * math.cos(11 * across)
    if species == WEED:
        return max(0.0, 1 - 9 * across) + 0.3 * max(0.0, math.sin(36 * along - 7 * across) - 0.3)
    return 0.0


@kernel
def paint_leaves(
    leaves: np.ndarray, top: int, reflectance: np.ndarray, height: np.ndarray, species: np.ndarray
) -> None:
    """Paint the rows from `top` down. The lowest leaves must come first, for their edges to blend."""
    rows, columns = height.shape
    for index in range(len(leaves)):
        leaf = leaves[index]
        x, y = leaf.x / PIXEL - 0.5, leaf.y / PIXEL - 0.5 - top
        length, half = leaf.length / PIXEL, leaf.width / PIXEL / 2
        east, south = math.cos(leaf.angle), math.sin(leaf.angle)
        middle_x, middle_y = x + east * length / 2, y + south * length / 2
        sideways = half + 1 + abs(leaf.bend) * length
        reach_x = abs(east) * length / 2 + abs(south) * sideways + 1
        reach_y = abs(south) * length / 2 + abs(east) * sideways + 1
        for row in range(max(0, int(middle_y - reach_y)), min(rows, int(middle_y + reach_y) + 1)):
            for column in range(max(0, int(middle_x - reach_x)), min(columns, int(middle_x + reach_x) + 1)):
                along = ((column - x) * east + (row - y) * south) * (1 / length)
                aside = (row - y) * east - (column - x) * south - leaf.bend * length * along * along
                if abs(aside) > half + 0.5 or along <= 0 or along >= 1:
                    continue
                z = leaf.z + leaf.rise * along * (2 - along)
                local_half = half * _outline(leaf.species, along)
                covered = min(1.0, local_half + 0.5 - abs(aside), 2 * local_half)
                if z < height[row, column] or covered <= 0:
                    continue
                across = aside / (local_half + 0.5)
                light = 1 + leaf.roll * (max(-1.0, min(1.0, 3 * across)) + 0.6 * math.sin(5 * along + index))
                pale = SHEEN * _markings(leaf.species, along, abs(across))
                for band in range(5):
                    change = (leaf.spectrum[band] + pale) * light - reflectance[band, row, column]
                    reflectance[band, row, column] += covered * change
                if covered >= 0.5:
                    height[row, column], species[row, column] = z, leaf.species
