"""Many polygons in flat arrays, to and from WKB."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..imagery.crs import ground_matrices, same_crs, transform_points
from ..imagery.grid import Grid
from ..kernels import inlined, kernel
from .runs import expand, starts_of

WKB_POLYGON, WKB_MULTIPOLYGON = 3, 6


@dataclass(frozen=True)
class Polygons:
    """A polygon has any number of parts, or none. Rings repeat their first point and may turn either way."""

    points: np.ndarray
    # Ring r has the points first_point[r] to first_point[r + 1]. Polygons have their rings likewise.
    first_point: np.ndarray
    is_hole: np.ndarray
    first_ring: np.ndarray
    crs: str = ""

    def __len__(self) -> int:
        return len(self.first_ring) - 1

    @staticmethod
    def from_wkb(geometries: Sequence[bytes], crs: str = "") -> Polygons:
        """From flat, little-endian polygons and multipolygons. Anything else becomes an empty polygon."""
        starts = starts_of(np.fromiter(map(len, geometries), np.int64, len(geometries)))
        data = np.frombuffer(b"".join(geometries), np.uint8)
        points, first_point, is_hole, first_ring = _parse(data, starts)
        return Polygons(points.view(np.float64).reshape(-1, 2), first_point, is_hole, first_ring, crs)

    @staticmethod
    def boxes(bounds: np.ndarray, crs: str = "") -> Polygons:
        points = bounds[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
        marks = np.arange(len(bounds) + 1)
        return Polygons(np.ascontiguousarray(points, float), 5 * marks, np.zeros(len(bounds), bool), marks, crs)

    @staticmethod
    def on_grid(bounds: np.ndarray, grid: Grid) -> Polygons:
        """Boxes that are given in a grid's pixels."""
        boxes = Polygons.boxes(bounds, grid.crs)
        return replace(boxes, points=grid.to_map(boxes.points))

    @staticmethod
    def joined(parts: Sequence[Polygons]) -> Polygons:
        return Polygons(
            np.concatenate([part.points for part in parts]),
            starts_of(np.concatenate([np.diff(part.first_point) for part in parts])),
            np.concatenate([part.is_hole for part in parts]),
            starts_of(np.concatenate([np.diff(part.first_ring) for part in parts])),
            parts[0].crs,
        )

    def to_wkb(self) -> list[bytes]:
        """For polygons of one part."""
        points = np.ascontiguousarray(self.points).view(np.uint8).ravel()
        data, starts = _format(points, self.first_point, self.first_ring)
        whole, marks = data.tobytes(), starts.tolist()
        return [whole[start:end] for start, end in zip(marks, marks[1:])]

    def take(self, chosen: np.ndarray) -> Polygons:
        rings, first_ring = expand(self.first_ring, chosen)
        points, first_point = expand(self.first_point, rings)
        return Polygons(self.points.take(points, axis=0), first_point, self.is_hole[rings], first_ring, self.crs)

    def emptied(self, chosen: np.ndarray) -> Polygons:
        rings = np.where(chosen, 0, np.diff(self.first_ring))
        return replace(self.take(np.flatnonzero(~chosen)), first_ring=starts_of(rings))

    def single_parts(self) -> Polygons:
        return replace(self, first_ring=np.append(np.flatnonzero(~self.is_hole), len(self.is_hole)))

    def to_crs(self, crs: str) -> Polygons:
        if same_crs(self.crs, crs):
            return replace(self, crs=crs or self.crs)
        return replace(self, points=transform_points(self.points, self.crs, crs), crs=crs)

    def squares_around(self, side: float) -> Polygons:
        """Around each polygon's middle, with a side in metres."""
        halves = side / 2 / np.linalg.norm(ground_matrices(self.middles, self.crs), axis=1)
        return Polygons.boxes(np.hstack([self.middles - halves, self.middles + halves]), self.crs)

    def on_ground(self) -> Polygons:
        """Each polygon in metres from its own middle. They then have true shapes, but no common frame."""
        middles = self.middles
        points = _localise(self.points, self.point_starts, middles, np.array(ground_matrices(middles, self.crs)))
        return replace(self, points=points, crs="")

    @property
    def point_starts(self) -> np.ndarray:
        return np.asarray(self.first_point[self.first_ring])

    @cached_property
    def bounds(self) -> np.ndarray:
        """Least x and y, then greatest x and y. NaN for a polygon that is empty or has no place."""
        return _bounds(self.points, self.point_starts)

    @property
    def middles(self) -> np.ndarray:
        return np.asarray((self.bounds[:, :2] + self.bounds[:, 2:]) / 2)

    @cached_property
    def _signed_ring_areas(self) -> np.ndarray:
        return _shoelace(self.points, self.first_point)

    @property
    def ring_signs(self) -> np.ndarray:
        """The factor that makes each shell count as anticlockwise, and each hole as clockwise."""
        return np.where((self._signed_ring_areas < 0) != self.is_hole, -1, 1)

    @property
    def areas(self) -> np.ndarray:
        """In the square of the coordinates' unit."""
        owners = np.repeat(np.arange(len(self)), np.diff(self.first_ring))
        return np.bincount(owners, self._signed_ring_areas * self.ring_signs, len(self)).astype(np.float64)

    @property
    def is_pixel_outline(self) -> np.ndarray:
        """Whether it has one part, and every edge runs along an axis."""
        parts = np.diff(starts_of(~self.is_hole)[self.first_ring])
        return np.asarray(_staircases(self.points, self.first_point, self.first_ring) & (parts <= 1))


@inlined
def _integer(data: np.ndarray, at: int) -> int:
    return data[at] | data[at + 1] << 8 | data[at + 2] << 16 | np.int64(data[at + 3]) << 24


@inlined
def _put_integer(data: np.ndarray, at: int, value: int) -> None:
    for byte in range(4):
        data[at + byte] = value >> 8 * byte & 255


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _parse(data: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    points = np.empty(len(data), np.uint8)
    first_point, is_hole = np.zeros(len(data) // 68 + 2, np.int64), np.zeros(len(data) // 68 + 1, np.bool_)
    first_ring = np.zeros(len(starts), np.int64)
    rings = 0
    for polygon in range(len(starts) - 1):
        at = starts[polygon]
        kind = _integer(data, at + 1) if starts[polygon + 1] - at >= 9 else 0
        parts = 1 if kind == WKB_POLYGON else 0
        if kind == WKB_MULTIPOLYGON:
            parts, at = _integer(data, at + 5), at + 9
        for _ in range(parts):
            ring_count, at = _integer(data, at + 5), at + 9
            for ring in range(ring_count):
                size, at = _integer(data, at), at + 4
                if size >= 4:
                    _copy(data[at : at + 16 * size], points[16 * first_point[rings] :])
                    first_point[rings + 1], is_hole[rings] = first_point[rings] + size, ring > 0
                    rings += 1
                at += 16 * size
        first_ring[polygon + 1] = rings
    return points[: 16 * first_point[rings]], first_point[: rings + 1], is_hole[:rings], first_ring


@kernel
def _format(points: np.ndarray, first_point: np.ndarray, first_ring: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(first_ring) - 1
    data = np.empty(9 * count + 4 * first_ring[count] + len(points), np.uint8)
    starts = np.zeros(count + 1, np.int64)
    at = 0
    for polygon in range(count):
        data[at] = 1
        _put_integer(data, at + 1, WKB_POLYGON)
        _put_integer(data, at + 5, first_ring[polygon + 1] - first_ring[polygon])
        at += 9
        for ring in range(first_ring[polygon], first_ring[polygon + 1]):
            size = first_point[ring + 1] - first_point[ring]
            _put_integer(data, at, size)
            _copy(points[16 * first_point[ring] : 16 * first_point[ring + 1]], data[at + 4 :])
            at += 4 + 16 * size
        starts[polygon + 1] = at
    return data, starts


@kernel
def _bounds(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    bounds = np.empty((len(starts) - 1, 4))
    for polygon in range(len(bounds)):
        left, low, right, high, total = np.inf, np.inf, -np.inf, -np.inf, 0.0
        for i in range(starts[polygon], starts[polygon + 1]):
            x, y = points[i, 0], points[i, 1]
            left, low, right, high, total = (
                min(left, x),
                min(low, y),
                max(right, x),
                max(high, y),
                total + x + y,
            )
        gap = 0.0 if np.isfinite(total + left) else np.nan
        bounds[polygon, 0], bounds[polygon, 1] = left + gap, low + gap
        bounds[polygon, 2], bounds[polygon, 3] = right + gap, high + gap
    return bounds


@kernel
def _shoelace(points: np.ndarray, first_point: np.ndarray) -> np.ndarray:
    areas = np.zeros(len(first_point) - 1)
    for ring in range(len(areas)):
        # From the ring's own corner: a leaf's area would drown in the rounding of UTM coordinates.
        x, y = points[first_point[ring], 0], points[first_point[ring], 1]
        for i in range(first_point[ring], first_point[ring + 1] - 1):
            areas[ring] += (points[i, 0] - x) * (points[i + 1, 1] - y) / 2
            areas[ring] -= (points[i + 1, 0] - x) * (points[i, 1] - y) / 2
    return areas


@kernel
def _localise(points: np.ndarray, starts: np.ndarray, origins: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    local = np.empty(points.shape)
    for polygon in range(len(origins)):
        for i in range(starts[polygon], starts[polygon + 1]):
            x, y = points[i, 0] - origins[polygon, 0], points[i, 1] - origins[polygon, 1]
            for axis in range(2):
                local[i, axis] = matrices[polygon, axis, 0] * x + matrices[polygon, axis, 1] * y
    return local


@kernel
def _staircases(points: np.ndarray, first_point: np.ndarray, first_ring: np.ndarray) -> np.ndarray:
    slanted = np.zeros(len(first_ring) - 1, np.bool_)
    for polygon in range(len(slanted)):
        for ring in range(first_ring[polygon], first_ring[polygon + 1]):
            for i in range(first_point[ring], first_point[ring + 1] - 1):
                slanted[polygon] |= points[i, 0] != points[i + 1, 0] and points[i, 1] != points[i + 1, 1]
    return ~slanted
