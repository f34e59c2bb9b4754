"""The measures of SAGA's "Polygon Shape Indices". Directions are degrees clockwise from north."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..imagery.grid import apply_matrix
from ..kernels import kernel
from ..table import Table
from ..zones.outlines import Outlines, trace
from ..zones.polygons import Polygons
from ..zones.summary import Records
from .catalogue import SHAPES, Outline
from .columns import WIDTH_COLUMNS

# SAGA's 18 directions: 20 uneven samples, each pair at right angles and the turned one first.
AZIMUTHS = np.array([step * 180 / 19 + turn for step in range(10) for turn in (90, 0)])
# Of equal extremes the first wins, so rounding must not make a later one larger.
CLEARLY_MORE = 1 + 1e-6


def shape_table(metres: Polygons, with_widths: bool = False) -> Table:
    """A polygon without area has no measures."""
    perimeter, diameter, east, north = _lengths(metres.points, metres.first_point, metres.first_ring, metres.bounds)
    area = metres.areas
    missing = np.where(area > 0, 0, np.nan)
    direction = np.degrees(np.arctan2(east, north)) % 360
    outline = Outline(
        *(column + missing for column in (area, perimeter, diameter, direction - 180 * (direction > 180)))
    )
    widths = zip(WIDTH_COLUMNS, _width_columns(metres) if with_widths else ())
    return Table(
        {name: measure(outline) for name, measure in SHAPES.items()}
        | {name: column + missing for name, column in widths}
    )


def _width_columns(metres: Polygons) -> list[np.ndarray]:
    axes = np.column_stack([np.sin(np.radians(AZIMUTHS)), np.cos(np.radians(AZIMUTHS))])
    widths, rows = _widths(metres.points, metres.point_starts, axes), np.arange(len(metres))
    widest = np.argmax(widths * CLEARLY_MORE >= widths.max(axis=1, keepdims=True), axis=1)
    narrowest = np.argmax(widths <= widths.min(axis=1, keepdims=True) * CLEARLY_MORE, axis=1)
    most, least = widths[rows, widest], widths[rows, narrowest]
    signs = np.where(metres.is_hole, 0, metres.ring_signs)
    return [
        _gyration(metres.points, metres.first_point, signs, metres.first_ring),
        *(most, AZIMUTHS[widest], least, AZIMUTHS[narrowest], widths.mean(axis=1)),
        *(widths[rows, widest ^ 1], widths[rows, narrowest ^ 1], np.cbrt(3 * least * most)),
    ]


@kernel
def _lengths(points: np.ndarray, first_point: np.ndarray, first_ring: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The perimeter, and the longest chord with its steps in x and y."""
    lengths = np.zeros((4, len(bounds)))
    ends = np.empty(len(points), np.int64)
    for polygon in range(len(bounds)):
        for ring in range(first_ring[polygon], first_ring[polygon + 1]):
            for i in range(first_point[ring], first_point[ring + 1] - 1):
                lengths[0, polygon] += np.sqrt(_apart(points, i, i + 1))
        start, end = first_point[first_ring[polygon]], first_point[first_ring[polygon + 1]]
        # Two sweeps find a long chord. Only vertices that far from a corner of the box can end a longer one.
        known, anchor, count = 0.0, start, 0
        for _ in range(2):
            origin = anchor
            for i in range(start, end):
                if _apart(points, origin, i) > known:
                    known, anchor = _apart(points, origin, i), i
        for i in range(start, end):
            across = max(points[i, 0] - bounds[polygon, 0], bounds[polygon, 2] - points[i, 0])
            along = max(points[i, 1] - bounds[polygon, 1], bounds[polygon, 3] - points[i, 1])
            ends[count] = i
            count += (across * across + along * along) * CLEARLY_MORE >= known
        longest = 0.0
        for a in range(count):
            for b in range(a + 1, count):
                if _apart(points, ends[a], ends[b]) > longest * CLEARLY_MORE:
                    longest = _apart(points, ends[a], ends[b])
                    lengths[2, polygon] = points[ends[b], 0] - points[ends[a], 0]
                    lengths[3, polygon] = points[ends[b], 1] - points[ends[a], 1]
        lengths[1, polygon] = np.sqrt(longest)
    return lengths


@kernel
def _apart(points: np.ndarray, a: int, b: int) -> float:
    """The squared distance."""
    x, y = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    return x * x + y * y


@kernel
def _widths(points: np.ndarray, starts: np.ndarray, axes: np.ndarray) -> np.ndarray:
    widths = np.zeros((len(starts) - 1, len(axes)))
    for polygon in range(len(widths)):
        for axis in range(len(axes)):
            least, most = np.inf, -np.inf
            for i in range(starts[polygon], starts[polygon + 1]):
                along = points[i, 0] * axes[axis, 0] + points[i, 1] * axes[axis, 1]
                least, most = min(least, along), max(most, along)
            widths[polygon, axis] = max(most - least, 0.0)
    return widths


@kernel
def _gyration(points: np.ndarray, first_point: np.ndarray, signs: np.ndarray, first_ring: np.ndarray) -> np.ndarray:
    """Twice the distance from the centroid to the farthest vertex. Holes have sign 0, as SAGA ignores them."""
    diameters = np.zeros(len(first_ring) - 1)
    for polygon in range(len(diameters)):
        weight = x = y = 0.0
        for ring in range(first_ring[polygon], first_ring[polygon + 1]):
            for i in range(first_point[ring], first_point[ring + 1] - 1):
                cross = signs[ring] * (points[i, 0] * points[i + 1, 1] - points[i + 1, 0] * points[i, 1])
                weight += 3 * cross
                x += (points[i, 0] + points[i + 1, 0]) * cross
                y += (points[i, 1] + points[i + 1, 1]) * cross
        for i in range(first_point[first_ring[polygon]], first_point[first_ring[polygon + 1]]):
            reach = np.hypot(points[i, 0] - x / weight, points[i, 1] - y / weight)
            diameters[polygon] = max(diameters[polygon], 2 * reach)
    return diameters


@dataclass(frozen=True)
class SegmentShapes(Outlines):
    """The same measures of segments, without making polygons for QGIS."""

    def finish(self, records: Records) -> Table:
        pixels = trace(records)
        return shape_table(replace(pixels, points=apply_matrix(self.grid.ground_matrix, pixels.points)))
