"""Texture in a moving window. A pair counts when both of its pixels are valid and in the window.

No matrix is ever summed. As the window moves on, one column of pairs leaves the sums and another enters.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imagery.bands import Band
from ..imagery.image import Image
from ..kernels import kernel
from ..tiles import Window
from .columns import WINDOW_TEXTURES, texture_names
from .cooccurrence import FINENESS, PAIR_SUMS, SUMS, cell_of, cell_terms, measures, no_cell, pair_terms, steps_of
from .grey_levels import GreyLevels


def texture_image(grey: Image, levels: GreyLevels, radius: int, angles: tuple[int, ...]) -> Image:
    """`grey` has one band."""
    bands = tuple(Band(name) for name in texture_names(grey.band_names[0], WINDOW_TEXTURES))
    return replace(grey, bands=bands, source=_Texture(grey, levels, radius, angles), paletted=False)


@dataclass(frozen=True)
class _Texture:
    grey: Image
    levels: GreyLevels
    radius: int
    angles: tuple[int, ...]

    def read(self, window: Window) -> np.ndarray:
        grey = self.levels.of(self.grey.read(window.grown(self.radius))[0])
        if grey.max() < 0:
            return np.full((len(WINDOW_TEXTURES), *window.shape), np.nan, np.float32)
        side, steps, count = 2 * self.radius + 1, steps_of(self.angles), self.levels.count
        cells = _cells(grey, steps, count, side)
        # Where the pairs that leave and enter lie in `cells`, from the top of the column that the window has left.
        leaving, entering = (
            np.array(
                [
                    (row * cells.shape[1] + (side if enters else across)) * len(steps) + direction
                    for direction, (down, across) in enumerate(steps.tolist())
                    for row in range(abs(down), side)
                ],
                np.uint32,
            )
            for enters in (False, True)
        )
        empty, gains = _count_tables(count, len(steps) * side * side)
        texture = np.empty((len(WINDOW_TEXTURES), *window.shape), np.float32)
        _slide(grey, cells, steps, leaving, entering, pair_terms(count), empty, gains, texture)
        return texture


@kernel
def _cells(grey: np.ndarray, steps: np.ndarray, levels: int, margin: int) -> np.ndarray:
    """Each pair's cell, as (its lower row, its right column, direction). The window starts in an empty margin."""
    height, width = grey.shape
    cells = np.full((height, margin + width, len(steps)), no_cell(levels), np.uint16)
    for direction in range(len(steps)):
        down, across = steps[direction, 0], steps[direction, 1]
        for y in range(abs(down), height):
            firsts, seconds = grey[y - max(down, 0)], grey[y + min(down, 0), across:]
            found = cells[y, margin + across :]
            for x in range(width - across):
                found[x, direction] = cell_of(firsts[x], seconds[x], levels)
    return cells


@kernel
def _count_tables(levels: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The counts of an empty window, and what the last two sums gain when a count is reached.

    Cells off the diagonal, cells on it and `no_cell` each count in their own stretch of the table, so that
    the inner loop need not tell them apart.
    """
    gains = np.zeros((3 * (most + 1), 2), np.int64)
    for stretch in range(2):
        for pairs in range(1, most + 1):
            before, after = cell_terms(pairs - 1, stretch == 1), cell_terms(pairs, stretch == 1)
            gains[stretch * (most + 1) + pairs, 0] = after[0] - before[0]
            gains[stretch * (most + 1) + pairs, 1] = np.rint(after[1] * FINENESS) - np.rint(before[1] * FINENESS)
    empty = np.zeros(levels * levels, np.uint32)
    empty[:levels] = most + 1
    empty[no_cell(levels)] = len(gains) - 1
    return empty, gains


@kernel
def _add_row(cells: np.ndarray, y: int, direction: int, terms: np.ndarray, sign: float, columns: np.ndarray) -> None:
    for x in range(len(columns)):
        cell = cells[y, x, direction]
        for term in range(PAIR_SUMS):
            columns[x, term] += sign * terms[cell, term]


@kernel
def _slide(
    grey: np.ndarray,
    cells: np.ndarray,
    steps: np.ndarray,
    leaving: np.ndarray,
    entering: np.ndarray,
    terms: np.ndarray,
    empty: np.ndarray,
    gains: np.ndarray,
    texture: np.ndarray,
) -> None:
    height, width, directions = cells.shape
    side = width - grey.shape[1]
    flat, sums = cells.ravel(), np.zeros(SUMS)
    # The first sums of each column in the window's rows. Pairs that span two columns leave a step earlier.
    upright, slanted = np.zeros((width, PAIR_SUMS)), np.zeros((width, PAIR_SUMS))
    for y in range(height):
        for direction in range(directions):
            columns = slanted if steps[direction, 1] else upright
            _add_row(cells, y, direction, terms, 1.0, columns)
            if y >= side:
                _add_row(cells, y - side + abs(steps[direction, 0]), direction, terms, -1.0, columns)
        top = y - side + 1
        if top < 0:
            continue
        counts, squares, logs = empty.copy(), 0, 0
        sums[:] = 0
        for x in range(width - side):
            # Unsigned, which spares the test for a negative index.
            corner = np.uint64((top * width + x) * directions)
            for pair in range(len(leaving)):
                cell = flat[corner + leaving[pair]]
                count = counts[cell]
                counts[cell] = count - 1
                squares, logs = squares - gains[count, 0], logs - gains[count, 1]
                cell = flat[corner + entering[pair]]
                count = np.uint32(counts[cell] + 1)
                counts[cell] = count
                squares, logs = squares + gains[count, 0], logs + gains[count, 1]
            for term in range(PAIR_SUMS):
                sums[term] += (
                    upright[x + side, term] + slanted[x + side, term] - upright[x, term] - slanted[x + 1, term]
                )
            left = x - side + 1
            if left >= 0:
                sums[PAIR_SUMS], sums[PAIR_SUMS + 1] = squares, logs / FINENESS
                gap = 0.0 if grey[top + side // 2, left + side // 2] >= 0 else np.nan
                found = measures(sums)
                for band in range(len(found)):
                    texture[band, top, left] = found[band] + gap
