"""The outlines of segments, as valid polygons that follow pixel edges exactly.

At a grid point, NW − NE − SW + SE of a segment's indicator is ±1 at a corner, ±2 where the segment
touches itself diagonally, and 0 elsewhere. That weight adds up over tiles, so seams cancel by themselves.
Corners in row order then pair into horizontal edges, and in column order into vertical ones.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imagery.grid import Grid
from ..kernels import inlined, kernel
from ..runner import MEGABYTE
from ..table import Table
from .polygons import Polygons
from .runs import Runs, starts_of
from .summary import Records

# A corner is one integer that sorts in raster order: y, then x, then three bits for the weight.
Y_SHIFT, X_SHIFT, X_MASK = 33, 3, 2**30 - 1


@dataclass(frozen=True)
class Outlines:
    """A measure that gives each segment's polygon in the column `wkb`."""

    grid: Grid
    tile_bytes = 48 * MEGABYTE

    def collect(self, runs: Runs) -> Records:
        return Records(*_corners(runs.starts, runs.spans, runs.window.x, runs.window.y))

    def finish(self, records: Records) -> Table:
        pixels = trace(records)
        geometries = replace(pixels, points=self.grid.to_map(pixels.points)).to_wkb()
        return Table({"wkb": np.array(geometries, object)})


def trace(records: Records) -> Polygons:
    """Polygons in pixel coordinates. Each zone must be connected."""
    owners = np.repeat(np.arange(len(records.starts) - 1), np.diff(records.starts))
    corners = records.values
    if ((corners[1:] < corners[:-1]) & (owners[1:] == owners[:-1])).any():
        corners = corners[np.lexsort((corners, owners))]
    points, ring_sizes, ring_counts = _trace(records.starts, corners)
    first_ring = starts_of(ring_counts)
    is_hole = np.ones(len(ring_sizes), bool)
    is_hole[first_ring[:-1][ring_counts > 0]] = False
    return Polygons(points, starts_of(ring_sizes), is_hole, first_ring)


@inlined
def _weight(corner: int) -> int:
    return (corner & 7) - 2


@kernel
def _corners(starts: np.ndarray, spans: np.ndarray, x: int, y: int) -> tuple[np.ndarray, np.ndarray]:
    """Walk the ends of the spans above and below each grid line together, both from left to right."""
    corners = np.empty(4 * len(spans), np.int64)
    first_corner = np.zeros(len(starts), np.int64)
    count, beyond = 0, 2**62
    for zone in range(len(starts) - 1):
        top = bottom = 2 * starts[zone]
        end = 2 * starts[zone + 1]
        while bottom < end:
            at_top = beyond
            if top < end:
                at_top = (y + spans[top >> 1, 0]) << Y_SHIFT | (x + spans[top >> 1, 1 + (top & 1)]) << X_SHIFT
            at_bottom = (y + spans[bottom >> 1, 0] + 1) << Y_SHIFT
            at_bottom |= (x + spans[bottom >> 1, 1 + (bottom & 1)]) << X_SHIFT
            uses_top, uses_bottom = at_top <= at_bottom, at_bottom <= at_top
            weight = uses_top * (1 - 2 * (top & 1)) - uses_bottom * (1 - 2 * (bottom & 1))
            corners[count] = min(at_top, at_bottom) + weight + 2
            count += weight != 0
            top += uses_top
            bottom += uses_bottom
        first_corner[zone + 1] = count
    return first_corner, corners[:count]


@kernel
def _trace(starts: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = np.empty((len(corners) * 5 // 2, 2))
    ring_sizes, ring_counts = np.empty(len(corners) // 2, np.int64), np.zeros(len(starts) - 1, np.int64)
    vertices, vertical = np.empty(2 * len(corners), np.int64), np.empty(2 * len(corners), np.int64)
    left, right = X_MASK, 0
    for corner in corners:
        left, right = min(left, corner >> X_SHIFT & X_MASK), max(right, corner >> X_SHIFT & X_MASK)
    open_above = np.full(max(right - left + 1, 0), -1, np.int64)
    written = rings = 0
    for zone in range(len(ring_counts)):
        count = weight = 0
        for i in range(starts[zone], starts[zone + 1]):
            weight += _weight(corners[i])
            if i + 1 < starts[zone + 1] and corners[i + 1] >> X_SHIFT == corners[i] >> X_SHIFT:
                continue
            # Where the segment touches itself, each of two vertices turns around a pixel outside it.
            # That keeps every ring simple, and makes a hole touch the shell in a point, which is valid.
            for copy in range(abs(weight)):
                vertex = count + (1 - copy if weight == 2 else copy)
                vertices[vertex] = corners[i]
                column = (corners[i] >> X_SHIFT & X_MASK) - left
                if open_above[column] < 0:
                    open_above[column] = vertex
                else:
                    vertical[vertex], vertical[open_above[column]] = open_above[column], vertex
                    open_above[column] = -1
            count, weight = count + abs(weight), 0
        for start in range(count):
            if vertical[start] < 0:
                continue
            # Shells set off downwards and holes sideways, so on a north-up map shells turn anticlockwise.
            vertex, upright, size = start, start == 0, 0
            while size < 2 or vertex != start:
                points[written + size, 0] = vertices[vertex] >> X_SHIFT & X_MASK
                points[written + size, 1] = vertices[vertex] >> Y_SHIFT
                following = vertical[vertex] if upright else vertex ^ 1
                if upright:
                    vertical[vertex] = vertical[following] = -1
                vertex, upright, size = following, not upright, size + 1
            points[written + size, 0], points[written + size, 1] = points[written, 0], points[written, 1]
            written, ring_sizes[rings] = written + size + 1, size + 1
            rings += 1
            ring_counts[zone] += 1
    return points[:written], ring_sizes[:rings], ring_counts
