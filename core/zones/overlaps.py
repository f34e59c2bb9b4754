"""The exact area that polygons of two layers share.

A polygon is the signed sum of the trapezoids under its edges, so the area that two share is the signed
sum of what their trapezoids share. No topology is built, so nothing can fail on a nearly valid polygon.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import inlined, kernel
from ..runner import Runner
from .polygons import Polygons

# Shares of a polygon below this are rounding along an edge that two polygons have in common.
NEGLIGIBLE = 1e-5
PAIRS_PER_TASK = 20_000


@dataclass(frozen=True)
class Overlaps:
    """One row for each pair that shares some area."""

    first: np.ndarray
    second: np.ndarray
    area: np.ndarray


def overlaps(first: Polygons, second: Polygons, runner: Runner) -> Overlaps:
    """Areas are in the units of the first layer's CRS."""
    second = second.to_crs(first.crs)
    pairs = _candidates(first.bounds, second.bounds)
    chunks = [pairs[start : start + PAIRS_PER_TASK] for start in range(0, len(pairs), PAIRS_PER_TASK)]
    tasks = (_subsets(first, second, chunk) for chunk in chunks)
    areas = np.concatenate([np.empty(0), *runner.map(_shared_areas, tasks, len(chunks))])
    real = areas > NEGLIGIBLE * np.minimum(first.areas[pairs[:, 0]], second.areas[pairs[:, 1]])
    return Overlaps(pairs[real, 0], pairs[real, 1], areas[real])


def _candidates(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pairs whose bounding boxes overlap, by a sweep from left to right."""
    orders = [np.argsort(bounds[:, 0])[: np.isfinite(bounds[:, 0]).sum()] for bounds in (first, second)]
    boxes = first[orders[0]], second[orders[1]]
    ahead = np.searchsorted(boxes[1][:, 0], boxes[0][:, 0], "left")
    behind = np.searchsorted(boxes[0][:, 0], boxes[1][:, 0], "right")
    found = [np.array(_sweep(*boxes, ahead)), np.array(_sweep(*boxes[::-1], behind))]
    pairs = np.concatenate([found[0][1:], found[1][1:, ::-1]])
    pairs = np.column_stack([orders[0][pairs[:, 0]], orders[1][pairs[:, 1]]])
    return np.asarray(pairs[np.lexsort(pairs.T[::-1])])


@kernel
def _sweep(boxes: np.ndarray, others: np.ndarray, first_other: np.ndarray) -> list[tuple[int, int]]:
    pairs = [(-1, -1)]
    for i in range(len(boxes)):
        for j in range(first_other[i], len(others)):
            if others[j, 0] >= boxes[i, 2]:
                break
            if others[j, 1] < boxes[i, 3] and boxes[i, 1] < others[j, 3]:
                pairs.append((i, j))
    return pairs


def _subsets(first: Polygons, second: Polygons, pairs: np.ndarray) -> list[tuple[Polygons, np.ndarray]]:
    chosen = (np.unique(column, return_inverse=True) for column in pairs.T)
    return [(layer.take(ids), places) for layer, (ids, places) in zip((first, second), chosen)]


def _shared_areas(sides: list[tuple[Polygons, np.ndarray]]) -> np.ndarray:
    (first, in_first), (second, in_second) = sides
    arrays = [(side.points, side.first_point, side.ring_signs, side.first_ring) for side in (first, second)]
    boxes = first.bounds[in_first], second.bounds[in_second]
    common = np.hstack([np.maximum(*boxes)[:, :2], np.minimum(*boxes)[:, 2:]])
    return _sum_trapezoids(arrays[0], arrays[1], in_first, in_second, common)


Rings = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@kernel
def _gather_edges(rings: Rings, polygon: int, box: np.ndarray, edges: np.ndarray) -> int:
    """The edges above or below a box, each as left x, left y, right x, slope and sign, from the box's corner."""
    points, first_point, signs, first_ring = rings
    count = 0
    for ring in range(first_ring[polygon], first_ring[polygon + 1]):
        for i in range(first_point[ring], first_point[ring + 1] - 1):
            a, b, sign = (i, i + 1, -signs[ring]) if points[i, 0] < points[i + 1, 0] else (i + 1, i, signs[ring])
            if max(points[a, 0], box[0]) < min(points[b, 0], box[2]):
                edges[count, 0], edges[count, 1] = points[a, 0] - box[0], points[a, 1] - box[1]
                edges[count, 2] = points[b, 0] - box[0]
                edges[count, 3] = (points[b, 1] - points[a, 1]) / (points[b, 0] - points[a, 0])
                edges[count, 4] = sign
                count += 1
    return count


@inlined
def _height(edges: np.ndarray, edge: int, x: float) -> float:
    return edges[edge, 1] + edges[edge, 3] * (x - edges[edge, 0])


@kernel
def _sum_trapezoids(
    first: Rings, second: Rings, in_first: np.ndarray, in_second: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    areas = np.zeros(len(boxes))
    mine, theirs = np.empty((len(first[0]), 5)), np.empty((len(second[0]), 5))
    for pair in range(len(boxes)):
        count = _gather_edges(second, in_second[pair], boxes[pair], theirs)
        for i in range(_gather_edges(first, in_first[pair], boxes[pair], mine)):
            for j in range(count):
                left, right = max(mine[i, 0], theirs[j, 0]), min(mine[i, 2], theirs[j, 2])
                if left < right:
                    # min(f, g) is (f + g − |f − g|) / 2, and the first two terms cancel around closed rings.
                    at_left = _height(mine, i, left) - _height(theirs, j, left)
                    at_right = _height(mine, i, right) - _height(theirs, j, right)
                    spread = abs(at_left) + abs(at_right)
                    apart = spread / 2 if at_left * at_right >= 0 else (at_left**2 + at_right**2) / (2 * spread)
                    areas[pair] -= mine[i, 4] * theirs[j, 4] * apart * (right - left) / 2
    return areas
