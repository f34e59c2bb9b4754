"""The wetland study's measures of shape, which compare an object with the ellipse of its second moments.

They are defined on pixel centres. The covariance of those is the outline's own, less a twelfth on each axis.
"""

from __future__ import annotations

import numpy as np

from ..kernels import kernel
from ..table import Table
from ..zones.polygons import Polygons
from .columns import OBJECT_COLUMNS

# A shape whose axes differ by less has none of its own, so rounding must not turn its box.
ROUND = 1e-5
# How far a vertex may lie from a pixel's corner, and the most rows for which pixel centres make a difference.
SNAP, MOST_ROWS = 1e-3, 100_000


def object_shape_table(polygons: Polygons, in_pixels: bool) -> Table:
    """In any other unit than pixels, the measures are those of infinitely small pixels."""
    rings = (polygons.points, polygons.first_point, polygons.ring_signs, polygons.first_ring)
    areas = polygons.areas
    areas[~(areas > 0)] = np.nan
    perimeter, spread, difference, box, roundness = _measure(*rings, polygons.bounds, areas, in_pixels)
    spread = np.maximum(spread - in_pixels / 6, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = [
            perimeter / (4 * np.sqrt(areas)),
            np.sqrt(areas) / (in_pixels + np.sqrt(spread)),
            np.where(difference == 0, 0, np.minimum(difference / spread, 1)),
            box / areas,
            roundness,
        ]
    return Table(dict(zip(OBJECT_COLUMNS, columns)))


@kernel
def _measure(
    points: np.ndarray,
    first_point: np.ndarray,
    signs: np.ndarray,
    first_ring: np.ndarray,
    bounds: np.ndarray,
    areas: np.ndarray,
    in_pixels: bool,
) -> np.ndarray:
    """The perimeter, the sum and the difference of the eigenvalues, the area of the box, and the roundness."""
    found = np.full((5, len(areas)), np.nan)
    for polygon in range(len(areas)):
        area = areas[polygon]
        if np.isnan(area + bounds[polygon, 0]):
            continue
        rings = (first_ring[polygon], first_ring[polygon + 1])
        edges = _edges(points, first_point, signs, rings, (bounds[polygon, 0], bounds[polygon, 1]))
        perimeter = x = y = xx = xy = yy = 0.0
        on_pixels = in_pixels and bounds[polygon, 3] - bounds[polygon, 1] < MOST_ROWS
        for i in range(len(edges)):
            x0, y0, x1, y1 = edges[i, 0], edges[i, 1], edges[i, 2], edges[i, 3]
            cross = (x0 * y1 - x1 * y0) / area
            perimeter += np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
            x, y = x + cross * (x0 + x1) / 6, y + cross * (y0 + y1) / 6
            xx += cross * (x0 * x0 + x0 * x1 + x1 * x1) / 12
            yy += cross * (y0 * y0 + y0 * y1 + y1 * y1) / 12
            xy += cross * (2 * x0 * y0 + x0 * y1 + x1 * y0 + 2 * x1 * y1) / 24
            if max(abs(x0 - np.rint(x0)), abs(y0 - np.rint(y0)), min(abs(x1 - x0), abs(y1 - y0))) > SNAP:
                on_pixels = False
        xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
        difference = np.hypot(xx - yy, 2 * xy)
        difference = difference if difference > ROUND * (xx + yy) else 0.0
        # The ellipse of the polygon's area has the radius 1 in (u, v) = (a·(x − slant·y), b·y) from the centroid.
        a = np.sqrt(np.pi * yy / (area * np.sqrt(xx * yy - xy * xy)))
        ellipse = (x, y, xy / yy, a, np.pi / (area * a))
        found[0, polygon], found[1, polygon], found[2, polygon] = perimeter, xx + yy, difference
        found[3, polygon] = _box_area(edges, np.arctan2(2 * xy, xx - yy) / 2 if difference else 0.0)
        found[4, polygon] = _pixel_roundness(edges, ellipse) if on_pixels else _outline_roundness(edges, ellipse)
    return found


@kernel
def _edges(
    points: np.ndarray, first_point: np.ndarray, signs: np.ndarray, rings: tuple[int, int], corner: tuple[float, float]
) -> np.ndarray:
    """Both ends of each edge, from the corner of the bounds, with the inside on the left."""
    edges = np.empty((first_point[rings[1]] - first_point[rings[0]] - (rings[1] - rings[0]), 4))
    edge = 0
    for ring in range(rings[0], rings[1]):
        for i in range(first_point[ring], first_point[ring + 1] - 1):
            start, end = (i, i + 1) if signs[ring] > 0 else (i + 1, i)
            edges[edge, 0], edges[edge, 1] = points[start, 0] - corner[0], points[start, 1] - corner[1]
            edges[edge, 2], edges[edge, 3] = points[end, 0] - corner[0], points[end, 1] - corner[1]
            edge += 1
    return edges


@kernel
def _box_area(edges: np.ndarray, angle: float) -> float:
    area, x, y = 1.0, np.cos(angle), np.sin(angle)
    for _ in range(2):
        least, most = np.inf, -np.inf
        for i in range(len(edges)):
            along = edges[i, 0] * x + edges[i, 1] * y
            least, most = min(least, along), max(most, along)
        area, x, y = area * (most - least), -y, x
    return area


@kernel
def _scaled(x: float, y: float, ellipse: tuple[float, ...]) -> tuple[float, float]:
    """Where a point lies when the ellipse is made the unit circle."""
    middle_x, middle_y, slant, a, b = ellipse
    return a * (x - middle_x - slant * (y - middle_y)), b * (y - middle_y)


@kernel
def _squared_radius(x: float, y: float, ellipse: tuple[float, ...]) -> float:
    u, v = _scaled(x, y, ellipse)
    return u * u + v * v


@kernel
def _outline_roundness(edges: np.ndarray, ellipse: tuple[float, ...]) -> float:
    """The radius of the farthest point inside, less that of the nearest point outside."""
    farthest, nearest, holds_middle = 0.0, np.inf, False
    for i in range(len(edges)):
        (u, v), (next_u, next_v) = (
            _scaled(edges[i, 0], edges[i, 1], ellipse),
            _scaled(edges[i, 2], edges[i, 3], ellipse),
        )
        du, dv = next_u - u, next_v - v
        along = min(max(-(u * du + v * dv) / (du * du + dv * dv + 1e-300), 0.0), 1.0)
        farthest, nearest = max(farthest, u * u + v * v), min(nearest, (u + along * du) ** 2 + (v + along * dv) ** 2)
        if (v > 0) != (next_v > 0) and u - v * du / dv > 0:
            holds_middle = not holds_middle
    return np.sqrt(farthest) - (np.sqrt(nearest) if holds_middle else 0.0)


@kernel
def _pixel_roundness(edges: np.ndarray, ellipse: tuple[float, ...]) -> float:
    """The same of pixel centres. In a row, these lie beside an edge, or nearest to the ellipse's slanted axis."""
    middle_x, middle_y, slant, _, _ = ellipse
    height = int(np.rint(edges[:, 1].max()))
    farthest, nearest, covered = 0.0, np.inf, np.zeros(height, np.bool_)
    for i in range(len(edges)):
        x, start, end = np.rint(edges[i, 0]), int(np.rint(edges[i, 1])), int(np.rint(edges[i, 3]))
        outwards = 0.5 if end > start else -0.5
        for row in range(min(start, end), max(start, end)):
            farthest = max(farthest, _squared_radius(x - outwards, row + 0.5, ellipse))
            nearest = min(nearest, _squared_radius(x + outwards, row + 0.5, ellipse))
            if x <= np.floor(middle_x + slant * (row + 0.5 - middle_y)):
                covered[row] = not covered[row]
    # Beyond the object's own rows, a thin ellipse may pass between the centres of several.
    for row in range(-height, 2 * height):
        if not (0 <= row < height and covered[row]):
            x = np.floor(middle_x + slant * (row + 0.5 - middle_y)) + 0.5
            nearest = min(nearest, _squared_radius(x, row + 0.5, ellipse))
    return np.sqrt(farthest) - np.sqrt(nearest)
