"""Polygons as zones. A pixel belongs to every polygon that holds its centre.

A polygon too small to hold any centre takes the pixel under its middle, so that it still gets figures.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import SwardMapError
from ..imagery.grid import Grid
from ..imagery.image import Image
from ..kernels import kernel
from ..tiles import Window
from .polygons import Polygons
from .runs import WHOLE, Part, Runs, expand, starts_of

# The longest side, in pixels, of a polygon that may fall back on the pixel under its middle.
LONGEST_SLIVER = 256


def in_pixels(polygons: Polygons, grid: Grid) -> Polygons:
    placed = polygons.to_crs(grid.crs)
    # Rounded, so that an edge drawn through pixel centres takes the same pixels whatever its CRS.
    return replace(placed, points=np.round(grid.to_pixels(placed.points), 5), crs="")


def touches(pixels: Polygons, window: Window) -> np.ndarray:
    """Which bounding boxes reach into a window."""
    left, top, right, bottom = pixels.bounds.T
    return np.asarray((right > window.x) & (left < window.right) & (bottom > window.y) & (top < window.bottom))


def no_overlap(what: str, other: str) -> SwardMapError:
    return SwardMapError(
        f"{what} and {other} do not overlap. Check that they show the same field, and that each layer has "
        "the right CRS."
    )


def require_on(image: Image, polygons: Polygons, what: str) -> None:
    if not touches(in_pixels(polygons, image.grid), image.grid.extent).any():
        raise no_overlap(what, f"“{image.name}”")


class PolygonZones:
    def __init__(self, polygons: Polygons, grid: Grid) -> None:
        self.grid = grid
        self._polygons, self.count = polygons, len(polygons)
        self.pixels = in_pixels(polygons, grid)
        lattice = grid.lattice
        # A polygon off the image goes with the nearest tile, where it finds no pixel and gets its empty row.
        corners = np.nan_to_num(self.pixels.bounds) + np.array([0, 0, -1e-6, -1e-6])
        places = np.floor(corners / ([lattice.tile_width, lattice.tile_height] * 2))
        left, top, right, bottom = np.clip(places, 0, [lattice.columns - 1, lattice.rows - 1] * 2).astype(int).T
        columns, rows = np.maximum(right - left, 0) + 1, np.maximum(bottom - top, 0) + 1
        members = np.repeat(np.arange(self.count), columns * rows)
        steps = np.arange(len(members)) - starts_of(columns * rows)[members]
        down, across = np.divmod(steps, columns[members])
        tiles = (top[members] + down) * lattice.columns + left[members] + across
        last = (top + rows - 1) * lattice.columns + left + columns - 1
        self._last_tile = np.where(columns * rows == 1, WHOLE, last)
        self._members = members[np.argsort(tiles, kind="stable")]
        self._starts = starts_of(np.bincount(tiles, minlength=len(lattice)))

    @property
    def any_on_image(self) -> bool:
        return bool(touches(self.pixels, self.grid.extent).any())

    def only(self, zone: int) -> PolygonZones:
        return PolygonZones(self._polygons.take(np.array([zone])), self.grid)

    def tiles(self) -> list[int]:
        return list(np.flatnonzero(np.diff(self._starts)).tolist())

    def part(self, tile: int) -> Part:
        ids = self._members[expand(self._starts, np.array([tile]))[0]]
        return _PolygonsInWindow(self.pixels.take(ids), self.grid.lattice[tile], ids, self._last_tile[ids])


@dataclass(frozen=True)
class _PolygonsInWindow:
    pixels: Polygons
    window: Window
    ids: np.ndarray
    last_tile: np.ndarray

    def runs(self) -> Runs:
        pixels = self.pixels
        rings = (pixels.points, pixels.first_point, pixels.ring_signs, pixels.first_ring)
        spans, starts = np.empty((0, 3), np.int32), np.zeros(len(pixels) + 1, np.int64)
        room = 1024 + len(pixels.points)
        while room > len(spans):
            spans = np.empty((room, 3), np.int32)
            room = _scan_all(*rings, pixels.bounds, self.window[:], starts, spans)
        return Runs(self.window, self.ids, self.last_tile, starts, spans[:room])


def runs_in(pixels: Polygons, window: Window) -> Runs:
    """The runs in any window, of polygons that are already in pixel coordinates."""
    ids = np.flatnonzero(touches(pixels, window))
    return _PolygonsInWindow(pixels.take(ids), window, ids, np.full(len(ids), WHOLE)).runs()


def masked(image: Image, polygons: Polygons, what: str = "The mask") -> Image:
    """The image inside the polygons. The rest is invalid, and is not even read."""
    require_on(image, polygons, what)
    zones = PolygonZones(polygons, image.grid)
    return replace(image, source=_Masked(image, zones.pixels), occupied=tuple(zones.tiles()))


def without(image: Image, polygons: Polygons) -> Image:
    """The image outside the polygons."""
    return replace(image, source=_Holed(image, in_pixels(polygons, image.grid)))


def surroundings(polygons: Polygons, grid: Grid, margin: int) -> Polygons:
    """The box around each, grown by so many pixels."""
    return Polygons.on_grid(in_pixels(polygons, grid).bounds + margin * np.array([-1, -1, 1, 1]), grid)


@dataclass(frozen=True)
class _Holed:
    image: Image
    pixels: Polygons

    def read(self, window: Window) -> np.ndarray:
        values, runs = self.image.read(window), runs_in(self.pixels, window)
        np.copyto(values, np.nan, where=runs.paint(np.ones(len(runs.ids), np.uint8)).view(bool))
        return values


@dataclass(frozen=True)
class _Masked:
    image: Image
    pixels: Polygons

    def read(self, window: Window) -> np.ndarray:
        values = np.full((len(self.image.bands), *window.shape), np.nan, np.float32)
        runs = runs_in(self.pixels, window).tightened()
        if len(runs.spans):
            inside = runs.paint(np.ones(len(runs.ids), np.uint8)).view(bool)
            np.copyto(values[(..., *runs.window.slices(window))], self.image.read(runs.window), where=inside)
        return values


@kernel
def _scan_all(
    points: np.ndarray,
    first_point: np.ndarray,
    signs: np.ndarray,
    first_ring: np.ndarray,
    bounds: np.ndarray,
    window: tuple[int, int, int, int],
    starts: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Returns the number of spans. When that is more than there is room for, call again."""
    x, y, width, height = window
    windings = np.zeros((max(height, LONGEST_SLIVER + 1), max(width, LONGEST_SLIVER + 1) + 1), np.int16)
    count = starts[0]
    for polygon in range(len(bounds)):
        left, top, right, bottom = (
            bounds[polygon, 0],
            bounds[polygon, 1],
            bounds[polygon, 2],
            bounds[polygon, 3],
        )
        if right > x and left < x + width and bottom > y and top < y + height:
            rings = (points, first_point, signs, first_ring[polygon], first_ring[polygon + 1])
            own = (_column(left), _column(top), _column(right), _column(bottom))
            box = (max(own[0], x), max(own[1], y), min(own[2], x + width), min(own[3], y + height))
            count = _scan(rings, box, x, y, windings, spans, count)
            small = max(right - left, bottom - top) < LONGEST_SLIVER
            if small and count == starts[polygon] and _scan(rings, own, x, y, windings, spans, count) == count:
                column, row = np.floor((left + right) / 2) - x, np.floor((top + bottom) / 2) - y
                if 0 <= column < width and 0 <= row < height:
                    if count < len(spans):
                        spans[count, 0], spans[count, 1], spans[count, 2] = row, column, column + 1
                    count += 1
        starts[polygon + 1] = count
    return count


@kernel
def _column(coordinate: float) -> int:
    """The first pixel whose centre is at or after a coordinate."""
    return int(np.ceil(min(max(coordinate, -1e15), 1e15) - 0.5))


@kernel
def _scan(
    rings: tuple[np.ndarray, np.ndarray, np.ndarray, int, int],
    box: tuple[int, int, int, int],
    x: int,
    y: int,
    windings: np.ndarray,
    spans: np.ndarray,
    count: int,
) -> int:
    """Append one polygon's spans inside a box. `windings` is all zero before and after."""
    points, first_point, signs, first_ring, end_ring = rings
    left, top, right, bottom = box
    if right <= left:
        return count
    for ring in range(first_ring, end_ring):
        for i in range(first_point[ring], first_point[ring + 1] - 1):
            # Always from the upper end, so that two polygons agree on the edge they share.
            a, b, turn = (i, i + 1, signs[ring]) if points[i, 1] < points[i + 1, 1] else (i + 1, i, -signs[ring])
            for row in range(max(_column(points[a, 1]), top), min(_column(points[b, 1]), bottom)):
                along = (row + 0.5 - points[a, 1]) / (points[b, 1] - points[a, 1])
                column = _column(points[a, 0] + along * (points[b, 0] - points[a, 0]))
                windings[row - top, min(max(column, left), right) - left] += turn
    for row in range(bottom - top):
        winding, start = 0, 0
        for column in range(right - left + 1):
            if windings[row, column]:
                if winding == 0:
                    start = column
                winding += windings[row, column]
                windings[row, column] = 0
                if winding == 0:
                    if count < len(spans):
                        spans[count, 0] = top + row - y
                        spans[count, 1], spans[count, 2] = left + start - x, left + column - x
                    count += 1
    return count
