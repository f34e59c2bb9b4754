"""Scored cells: their chips, and the lattice of like cells over a whole mosaic. Both follow the cells' own sides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError
from ..imagery.crs import ground_matrices
from ..imagery.grid import Grid
from ..runner import Runner
from ..tiles import Window
from .grids import coarse_grid, quadrilaterals
from .overlaps import overlaps
from .polygons import Polygons
from .runs import starts_of

CHIPS_ACROSS = 4
# A side within this factor of the training cells' counts as the same.
LIKE_SIDE = 1.42
MOST_CELLS = 200_000


@dataclass(frozen=True)
class Chips:
    squares: Polygons
    # The cell that each is of, in order.
    cells: np.ndarray

    def take(self, chosen: np.ndarray) -> Chips:
        return Chips(self.squares.take(np.flatnonzero(chosen)), self.cells[chosen])


def frames(cells: Polygons) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rectangle around each cell that follows its longest edge: a corner, its two sides, and their metres."""
    points, owners = cells.on_ground().points, np.repeat(np.arange(len(cells)), np.diff(cells.point_starts))
    edges = np.diff(points, axis=0, append=np.zeros((1, 2)))
    edges[cells.first_point[1:] - 1] = 0
    longest, angles = np.lexsort((np.hypot(*edges.T), owners)), np.zeros(len(cells))
    angles[owners[longest]] = (np.arctan2(*edges[longest].T[::-1]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    # To the right and downwards, as an image's axes run.
    axes = np.array([[np.cos(angles), np.sin(angles)], [np.sin(angles), -np.cos(angles)]]).transpose(2, 0, 1)
    along = np.einsum("pax,px->pa", axes[owners], points)
    low, high = np.full((2, len(cells), 2), np.nan)
    np.fmin.at(low, owners, along)
    np.fmax.at(high, owners, along)
    to_ground = np.array(ground_matrices(cells.middles, cells.crs))
    to_ground[~np.isfinite(to_ground).all(axis=(1, 2))] = np.eye(2)
    steps = np.einsum("cxy,cay->cax", np.linalg.inv(to_ground), axes)
    return cells.middles + np.einsum("ca,cax->cx", low, steps), steps * (high - low)[..., None], high - low


def is_like(sides: np.ndarray, cell_side: float) -> np.ndarray:
    return np.asarray((sides > cell_side / LIKE_SIDE) & (sides < cell_side * LIKE_SIDE))


def cut_chips(cells: Polygons, cell_side: float, runner: Runner) -> Chips:
    """4 × 4 from a cell of about that side. A longer or shorter one gets more or fewer, of about the same size."""
    corners, sides, metres = frames(cells)
    counts = np.where(is_like(metres, cell_side), CHIPS_ACROSS, (CHIPS_ACROSS * metres / cell_side).round().clip(1))
    counts = np.nan_to_num(counts)
    if counts.prod(axis=1).sum() > CHIPS_ACROSS**2 * MOST_CELLS:
        raise _too_many(counts.prod(axis=1).sum() / CHIPS_ACROSS**2, cell_side)
    counts = counts.astype(np.int64)
    owners = np.repeat(np.arange(len(cells)), counts.prod(axis=1))
    rows, columns = np.divmod(np.arange(len(owners)) - starts_of(counts.prod(axis=1))[owners], counts[owners, 0])
    places = np.column_stack([columns, rows])[:, None] + np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    points = corners[owners, None] + np.einsum("cpa,cax->cpx", places / counts[owners, None], sides[owners])
    chips = Chips(quadrilaterals(points, cells.crs), owners)
    shared = overlaps(chips.squares, cells, runner)
    own = shared.second == owners[shared.first]
    return chips.take(np.bincount(shared.first[own], shared.area[own], len(owners)) > 0.499 * chips.squares.areas)


def cell_lattice(grid: Grid, cell_side: float, like: Polygons | None) -> Grid:
    """Cells over all of an image's grid. They go on from the commonest of `like`, if any is of that size."""
    lattice = coarse_grid(grid, cell_side)
    if like is not None:
        corners, sides, metres = frames(like.to_crs(grid.crs))
        usual = np.flatnonzero(is_like(np.sqrt(metres.prod(axis=1)), cell_side))
        if len(usual):
            cell = usual[np.abs(metres[usual] - np.median(metres[usual], axis=0)).sum(axis=1).round(6).argmin()]
            (x, y), ((a, c), (b, d)) = corners[cell].tolist(), sides[cell].tolist()
            lattice = _covering(Grid(1, 1, (x, a, b, y, c, d), grid.crs), grid)
    if lattice.extent.pixels > MOST_CELLS:
        raise _too_many(lattice.extent.pixels, cell_side)
    return lattice


def _covering(lattice: Grid, grid: Grid) -> Grid:
    ends = lattice.to_pixels(grid.to_map(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * [grid.width, grid.height]))
    low, high = np.floor(ends.min(axis=0) + 1e-4).astype(int), np.ceil(ends.max(axis=0) - 1e-4).astype(int)
    return lattice.cut(Window(*low.tolist(), *(high - low).tolist()))


def _too_many(count: float, cell_side: float) -> SwardMapError:
    return SwardMapError(
        f"That is {count:,.0f} cells of {cell_side:.3g} m, and at most {MOST_CELLS:,} are mapped at once. Clip the "
        "mosaic to a part of the field."
    )
