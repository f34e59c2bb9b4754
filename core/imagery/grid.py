"""Where an image's pixels lie."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..tiles import Lattice, Window
from .crs import ground_matrices, same_crs, transform_points


@dataclass(frozen=True)
class Grid:
    """`transform` is GDAL's geotransform. In pixel coordinates, the first pixel's centre is (0.5, 0.5)."""

    width: int
    height: int
    transform: tuple[float, ...]
    crs: str = ""

    @property
    def extent(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def lattice(self) -> Lattice:
        return Lattice(self.width, self.height)

    @property
    def origin(self) -> np.ndarray:
        return np.array(self.transform[::3])

    @property
    def matrix(self) -> np.ndarray:
        """Turns a step in pixels into a step in map units."""
        return np.array([self.transform[1:3], self.transform[4:6]])

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        return apply_matrix(self.matrix, pixels) + self.origin

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return apply_matrix(np.linalg.inv(self.matrix), points - self.origin)

    @cached_property
    def ground_matrix(self) -> np.ndarray:
        """Turns a step in pixels into metres, at the middle of the image."""
        middle = self.to_map(np.array([[self.width / 2, self.height / 2]]))
        return np.asarray(ground_matrices(middle, self.crs)[0] @ self.matrix)

    @property
    def pixel_area(self) -> float:
        """In m²."""
        (a, b), (c, d) = self.ground_matrix
        return float(abs(a * d - b * c))

    @property
    def pixel_size(self) -> float:
        """The side in metres of a square with a pixel's area."""
        return float(np.sqrt(self.pixel_area))

    def cut(self, window: Window) -> Grid:
        x, y = self.to_map(np.array([[window.x, window.y]], float))[0].tolist()
        _, a, b, _, c, d = self.transform
        return replace(self, width=window.width, height=window.height, transform=(x, a, b, y, c, d))

    def rescaled(self, across: float, down: float) -> Grid:
        """The same ground, with pixels that many times as wide and as high."""
        x, a, b, y, c, d = self.transform
        width, height = (int(np.ceil(side - 1e-3)) for side in (self.width / across, self.height / down))
        return Grid(width, height, tuple(map(float, (x, a * across, b * down, y, c * across, d * down))), self.crs)

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """Where this grid starts in another with the very same pixels, if it has them."""
        if not same_crs(self.crs, other.crs):
            return None
        corners = np.array([[0, 0], [self.width, 0], [0, self.height]], float)
        shifts = other.to_pixels(self.to_map(corners)) - corners
        whole = np.round(shifts[0])
        return (int(whole[0]), int(whole[1])) if np.abs(shifts - whole).max() < 1e-3 else None

    def covering(self, other: Grid) -> Window:
        """The pixels of this grid that the other one touches."""
        steps = np.linspace(0, 1, 5)
        probes = np.array([(x * other.width, y * other.height) for x in steps for y in steps])
        pixels = self.to_pixels(transform_points(other.to_map(probes), other.crs, self.crs))
        if not np.isfinite(pixels).all():
            return Window(0, 0, 0, 0)
        left, top = (int(value) for value in np.floor(pixels.min(axis=0) + 1e-6))
        right, bottom = (int(value) for value in np.ceil(pixels.max(axis=0) - 1e-6))
        return Window(left, top, right - left, bottom - top).within(self.extent)


def apply_matrix(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Not through BLAS, whose rounding depends on the length: a shared vertex must land in one place."""
    result = np.empty(points.shape)
    for axis, (along_x, along_y) in enumerate(matrix):
        result[:, axis] = along_x * points[:, 0] + along_y * points[:, 1]
    return result
