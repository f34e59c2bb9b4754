"""A surface through scattered heights, computed window by window.

Inside the points' convex hull it is linear on their Delaunay triangles. Outside, it is their least-squares plane plus
the residual at the nearest point of the hull, so it has no step and keeps the field's overall slope.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from ..kernels import inlined, kernel
from ..tiles import Window
from .grid import Grid, apply_matrix

# In pixels. A centre on an edge belongs to both triangles, so that rounding leaves no gap between them.
EDGE_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Tin:
    """A pixel's value depends on its place in the grid alone, never on the window."""

    # As (triangle, corner, [column, row, height]), with the corners from top to bottom.
    triangles: np.ndarray
    # The hull's edges, as (edge, end, [east, north, residual]) in metres from the grid's corner.
    edges: np.ndarray
    # The rise per metre east and north, and the height at the grid's corner.
    plane: np.ndarray
    to_ground: np.ndarray

    @staticmethod
    def through(pixels: np.ndarray, heights: np.ndarray, grid: Grid) -> Tin:
        """The points are in pixel coordinates, and not all on one line."""
        ground = apply_matrix(grid.ground_matrix, pixels)
        middle = ground.mean(axis=0)
        # On the ground, because degrees or oblong pixels would give other triangles.
        mesh = Delaunay(ground - middle)
        slope = np.linalg.lstsq(ground - middle, heights - heights.mean(), rcond=None)[0]
        plane = np.append(slope, heights.mean() - slope @ middle)
        corners = np.take_along_axis(mesh.simplices, np.argsort(pixels[mesh.simplices, 1], axis=1), axis=1)
        edges = np.column_stack([ground, heights - ground @ slope - plane[2]])[mesh.convex_hull]
        return Tin(np.column_stack([pixels, heights])[corners], edges, plane, np.array(grid.ground_matrix))

    def read(self, window: Window) -> np.ndarray:
        return self.heights_and_distances(window)[0][None]

    def heights_and_distances(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The distances are in metres to the hull, and 0 inside it."""
        heights, distances = np.full(window.shape, np.nan, np.float32), np.zeros(window.shape, np.float32)
        _fill_triangles(self.triangles, window.x, window.y, heights)
        _fill_outside(self.edges, self.plane, self.to_ground, window.x, window.y, heights, distances)
        return heights, distances


@inlined
def _crossing(upper: np.ndarray, lower: np.ndarray, y: float) -> tuple[float, float]:
    """The column and the height at which an edge meets a row."""
    along = min(max((y - upper[1]) / (lower[1] - upper[1]), 0.0), 1.0)
    return upper[0] + along * (lower[0] - upper[0]), upper[2] + along * (lower[2] - upper[2])


@inlined
def _centres(low: float, high: float, first: int, count: int) -> tuple[int, int]:
    """The range of those of `count` pixels whose centres lie between two coordinates."""
    start, end = np.ceil(low - 0.5 - EDGE_TOLERANCE), np.floor(high - 0.5 + EDGE_TOLERANCE) + 1
    return int(max(start, first)), int(min(end, first + count))


@kernel
def _fill_triangles(triangles: np.ndarray, x: int, y: int, heights: np.ndarray) -> None:
    for triangle in range(len(triangles)):
        first_row, end_row = _centres(triangles[triangle, 0, 1], triangles[triangle, 2, 1], y, heights.shape[0])
        if first_row >= end_row or triangles[triangle, 0, 1] == triangles[triangle, 2, 1]:
            continue
        top, middle, bottom = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        if max(top[0], middle[0], bottom[0]) < x or min(top[0], middle[0], bottom[0]) > x + heights.shape[1]:
            continue
        for row in range(first_row, end_row):
            above = middle[1] == bottom[1] or (row + 0.5 < middle[1] and top[1] < middle[1])
            one = _crossing(top, bottom, row + 0.5)
            other = _crossing(top, middle, row + 0.5) if above else _crossing(middle, bottom, row + 0.5)
            (left, level), (right, far_level) = (one, other) if one[0] < other[0] else (other, one)
            rise = (far_level - level) / (right - left) if right - left > EDGE_TOLERANCE else 0.0
            first, end = _centres(left, right, x, heights.shape[1])
            for column in range(first, end):
                heights[row - y, column - x] = level + rise * (column + 0.5 - left)


@inlined
def _on_ground(to_ground: np.ndarray, column: float, row: float) -> tuple[float, float]:
    return to_ground[0, 0] * column + to_ground[0, 1] * row, to_ground[1, 0] * column + to_ground[1, 1] * row


@inlined
def _nearest_on(edges: np.ndarray, edge: int, east: float, north: float) -> tuple[float, float]:
    """The squared distance to an edge's nearest point, and the residual there."""
    dx, dy = edges[edge, 1, 0] - edges[edge, 0, 0], edges[edge, 1, 1] - edges[edge, 0, 1]
    x, y = east - edges[edge, 0, 0], north - edges[edge, 0, 1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    residual = edges[edge, 0, 2] + along * (edges[edge, 1, 2] - edges[edge, 0, 2])
    return (x - along * dx) ** 2 + (y - along * dy) ** 2, residual


@kernel
def _fill_outside(
    edges: np.ndarray, plane: np.ndarray, to_ground: np.ndarray, x: int, y: int, heights: np.ndarray, gaps: np.ndarray
) -> None:
    """Fill what is still NaN, in stretches of a row, each against only the edges that can be nearest to it."""
    stretch, step = 64, np.hypot(to_ground[0, 0], to_ground[1, 0])
    apart, near = np.empty(len(edges)), np.empty(len(edges), np.int64)
    for row in range(heights.shape[0]):
        chosen_until = count = 0
        for column in range(heights.shape[1]):
            if not np.isnan(heights[row, column]):
                continue
            east, north = _on_ground(to_ground, x + column + 0.5, y + row + 0.5)
            if column >= chosen_until:
                closest, chosen_until, count = np.inf, column + stretch, 0
                for edge in range(len(edges)):
                    apart[edge] = np.sqrt(_nearest_on(edges, edge, east, north)[0])
                    closest = min(closest, apart[edge])
                for edge in range(len(edges)):
                    if apart[edge] <= closest + 2 * stretch * step:
                        near[count], count = edge, count + 1
            least, residual = np.inf, 0.0
            for place in range(count):
                squared, there = _nearest_on(edges, near[place], east, north)
                if squared < least:
                    least, residual = squared, there
            heights[row, column] = plane[0] * east + plane[1] * north + plane[2] + residual
            gaps[row, column] = np.sqrt(least)
