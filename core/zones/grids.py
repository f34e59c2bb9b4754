"""Regular zones: the plots of a trial, and square cells over an image. Sizes are in ground metres."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import SwardMapError
from ..imagery.crs import ground_matrices
from ..imagery.grid import Grid, apply_matrix
from ..imagery.image import Image, valid_pixels
from ..runner import Runner
from ..table import Table
from ..tiles import TILE_SIZE, Window
from .polygons import Polygons

MOST_PLOTS = 100_000
MOST_CELLS = 2_000_000
# The sine of 5°. An outline that turns less at a corner is taken to run straight on.
LEAST_TURN = 0.087
SHORTEST_SIDE = 0.001
CLOCKWISE = ("north_west", "north_east", "south_east", "south_west")


@dataclass(frozen=True)
class TrialLayout:
    """A row has `columns` plots, and the numbers run along it."""

    rows: int
    columns: int
    row_alley: float = 0.0
    column_alley: float = 0.0
    margin: float = 0.0
    serpentine: bool = True
    start: str = CLOCKWISE[0]
    rows_north_south: bool = False
    first_number: int = 1


def trial_grid(corners: np.ndarray, crs: str, layout: TrialLayout) -> tuple[Polygons, Table]:
    """The plots between four corners in any order, with `plot`, `row` and `column`, in the order of their numbers."""
    count = layout.rows * layout.columns
    if count > MOST_PLOTS:
        raise SwardMapError(f"That is {count:,} plots, and a grid has at most {MOST_PLOTS:,}. Lower ROWS or COLUMNS.")
    # This also sorts them, so that not even the rounding depends on the order of the clicks.
    corners = np.unique(corners, axis=0)
    if len(corners) != 4:
        raise SwardMapError(
            f"A trial has four corners, and this layer has {len(corners)}. Give four points, or one polygon with "
            "four corners. If the layer holds more, select them and tick “Selected features only”."
        )
    middle = corners.mean(axis=0)
    to_ground = ground_matrices(middle[None], crs)[0]
    start, row_end, opposite, column_end = _from_start(_clockwise(apply_matrix(to_ground, corners - middle)), layout)
    sides = np.array([[start, row_end], [column_end, opposite]])
    column_edges = _strips(sides, layout.columns, layout.column_alley, layout.margin)
    row_edges = _strips(sides.swapaxes(0, 1), layout.rows, layout.row_alley, layout.margin)
    rows, columns = np.divmod(np.arange(count), layout.columns)
    if layout.serpentine:
        columns = np.where(rows % 2, layout.columns - 1 - columns, columns)
    crossings = np.cross(column_edges[columns][:, [0, 1, 1, 0]], row_edges[rows][:, [0, 0, 1, 1]])
    outlines = crossings[..., :2] / crossings[..., 2:]
    _require_room(outlines, np.array([start, row_end, opposite, column_end]), layout)
    points = apply_matrix(np.linalg.inv(to_ground), outlines.reshape(-1, 2)) + middle
    table = Table({"plot": layout.first_number + np.arange(count), "row": rows + 1, "column": columns + 1})
    return quadrilaterals(points, crs), table


def _clockwise(corners: np.ndarray) -> np.ndarray:
    """From the north-west corner, which is the west end of the side that faces most nearly north."""
    ring = corners[np.argsort(-np.arctan2(corners[:, 1], corners[:, 0]))]
    ahead = _unit(_sides(ring))
    turns = np.linalg.det(np.stack([np.roll(ahead, -1, axis=0), ahead], axis=1))
    if not (np.abs(turns) > LEAST_TURN).all():
        raise SwardMapError("Three of the corners lie on one line. Put a point on each outer corner of the trial.")
    if (turns < 0).any():
        raise SwardMapError(
            "One corner lies inside the triangle of the other three, so the outline is not convex. Put a point on "
            "each outer corner of the trial."
        )
    # Opposite sides vote together. At exactly 45°, the side that faces north-west counts as north.
    eastward = _unit(ahead - np.roll(ahead, 2, axis=0)) @ np.array([1, 1e-6])
    return np.roll(ring, -int(eastward.argmax()), axis=0)


def _from_start(ring: np.ndarray, layout: TrialLayout) -> np.ndarray:
    """The corners from the first plot's, setting off along its row."""
    first = CLOCKWISE.index(layout.start)
    way = 1 if first % 2 == layout.rows_north_south else -1
    return np.asarray(ring[(first + way * np.arange(4)) % 4])


def _strips(sides: np.ndarray, count: int, alley: float, margin: float) -> np.ndarray:
    """Cut across two opposite sides. Each strip gets its two edges, as (a, b, c) of ax + by + c = 0."""
    along = sides[:, 1] - sides[:, 0]
    across = _unit((sides[1] - sides[0]).sum(axis=0))
    # The normals are to point from one strip to the next.
    quarter_turn = np.array([[0, 1], [-1, 0]]) * np.sign(np.linalg.det([across, along[0]]))
    # An alley's width is measured square to it, so it takes up more of a side that it meets at a slant.
    gaps = alley / (along @ (across @ quarter_turn))
    shares = np.arange(count + 1)[:, None] * (1 + gaps) / count - gaps / 2
    shares[0], shares[-1] = 0, 1
    ends = sides[:, 0] + shares[..., None] * along
    normals = _unit(ends[:, 1] - ends[:, 0]) @ quarter_turn
    offsets = (normals * ends[:, 0]).sum(axis=1)
    insets = np.full(count + 1, margin + alley / 2)
    insets[[0, -1]] = margin
    after, before = (np.column_stack([normals, -offsets - way * insets]) for way in (1, -1))
    return np.stack([after[:-1], before[1:]], axis=1)


def _require_room(outlines: np.ndarray, trial: np.ndarray, layout: TrialLayout) -> None:
    """A plot without room comes out inside out, with a side that runs against the trial's."""
    if not ((_sides(outlines) * _unit(_sides(trial))).sum(axis=2) >= SHORTEST_SIDE).all():
        length, width = np.linalg.norm(_sides(trial), axis=1).reshape(2, 2).min(axis=0)
        raise SwardMapError(
            f"The alleys and the margin leave no plot: {layout.columns} columns must fit in {length:.2f} m, and "
            f"{layout.rows} rows in {width:.2f} m. Make them narrower (they are in metres), or check that ROWS and "
            "COLUMNS are not swapped."
        )


def plot_size(plots: Polygons) -> tuple[float, float]:
    """The mean length of a trial grid's plots along their row, and across it."""
    sides = np.linalg.norm(np.diff(plots.on_ground().points.reshape(-1, 5, 2), axis=1), axis=2)
    return float(sides[:, ::2].mean()), float(sides[:, 1::2].mean())


def _sides(rings: np.ndarray) -> np.ndarray:
    return np.asarray(np.roll(rings, -1, axis=-2) - rings)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def quadrilaterals(corners: np.ndarray, crs: str) -> Polygons:
    """From four points each."""
    rings = corners.reshape(-1, 4, 2)[:, [0, 1, 2, 3, 0]]
    marks = np.arange(len(rings) + 1)
    return Polygons(np.ascontiguousarray(rings.reshape(-1, 2)), 5 * marks, np.zeros(len(rings), bool), marks, crs)


def coarse_grid(grid: Grid, cell_size: float) -> Grid:
    """Cells that start at an image's first corner, follow its axes and cover all of it."""
    steps = cell_size / np.linalg.norm(grid.ground_matrix, axis=0)
    width, height = (max(1, math.ceil(size / step - 1e-6)) for size, step in zip((grid.width, grid.height), steps))
    (a, b), (c, d) = (grid.matrix * steps).tolist()
    return replace(grid, width=width, height=height, transform=(grid.transform[0], a, b, grid.transform[3], c, d))


def cell_polygons(grid: Grid, cells: np.ndarray | None = None) -> Polygons:
    """A polygon for each pixel of a grid in raster order, or only for `cells`, which count from 0 in that order."""
    rows, columns = np.divmod(np.arange(grid.extent.pixels) if cells is None else cells, grid.width)
    corners = np.column_stack([columns, rows])[:, None] + np.array([[0, 0], [0, 1], [1, 1], [1, 0]], float)
    return quadrilaterals(grid.to_map(corners.reshape(-1, 2)), grid.crs)


def occupied_cells(image: Image, cells: Grid, runner: Runner) -> np.ndarray:
    """The cells of the image's `coarse_grid` that hold the centre of a valid pixel, counted from 0 in raster order."""
    steps = np.linalg.norm(cells.matrix, axis=0) / np.linalg.norm(image.grid.matrix, axis=0)
    if steps.min() < 1 - 1e-6:
        raise SwardMapError(
            f"Cells of {cells.pixel_size:.3g} m are smaller than the pixels of “{image.name}”, which are "
            f"{cells.pixel_size / steps.min():.3g} m. Raise CELL_SIZE."
        )
    if cells.extent.pixels > MOST_CELLS:
        raise SwardMapError(
            f"“{image.name}” spans {cells.extent.pixels:,} cells of {cells.pixel_size:.3g} m, and a grid has at most "
            f"{MOST_CELLS:,}. Raise CELL_SIZE, or clip the raster."
        )
    occupied = np.zeros(cells.extent.shape, bool)
    task, tile_bytes = partial(_occupied_in, image, steps), 16 * len(image.bands) * TILE_SIZE**2
    for rows, columns in runner.map(task, image.grid.lattice, task_bytes=tile_bytes):
        occupied[rows, columns] = True
    if not occupied.any():
        raise SwardMapError(f"“{image.name}” has no valid pixel. Check its nodata value, alpha band and mask.")
    return np.flatnonzero(occupied)


def _occupied_in(image: Image, steps: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    held, places = valid_pixels(image.read(window)), []
    for axis, (first, step) in enumerate([(window.y, steps[1]), (window.x, steps[0])]):
        # A centre on the line between two cells belongs to the later one, as it does when polygons are rasterised.
        of_pixels = ((first + np.arange(held.shape[axis]) + 0.5 + 1e-6) // step).astype(np.int64)
        cells, starts = np.unique(of_pixels, return_index=True)
        held = np.logical_or.reduceat(held, starts, axis)
        places.append(cells)
    rows, columns = np.nonzero(held)
    return places[0][rows], places[1][columns]
