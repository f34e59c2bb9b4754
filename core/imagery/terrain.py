"""A terrain model from ground points: checking the points, and saying how much of an image they cover."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import SwardMapError
from ..runner import Runner
from ..tiles import TILE_SIZE, Window
from .bands import Band
from .crs import reference, transform_points
from .grid import Grid, apply_matrix
from .image import Image, valid_pixels
from .tin import Tin

# All in metres. A point this far beyond the image is mistyped or of another field, and would tilt the plane.
STRAY_DISTANCE = 1000.0
# How far the hull may be from the nearest valid pixel.
WIDEST_GAP = 50.0
SAME_PLACE = 0.001
# Points that scatter less than this about a line say nothing of the slope across it.
NARROWEST_SPREAD = 0.25
# A larger share outside the hull is worth a warning.
MOSTLY_OUTSIDE = 0.5


@dataclass(frozen=True)
class GroundPoints:
    """NaN is a missing position or height. Without a CRS, the points share the image's."""

    positions: np.ndarray
    heights: np.ndarray
    crs: str
    label: str


class Shortfall(NamedTuple):
    """How an image's valid pixels lie to the hull: the share outside, and the least and largest distance in metres."""

    share: float
    nearest: float
    farthest: float


def terrain_model(points: GroundPoints, image: Image, runner: Runner) -> tuple[Image, Shortfall]:
    """The ground on the image's whole grid, as the band `elevation`."""
    complete = ~np.isnan(points.positions).any(axis=1) & np.isfinite(points.heights)
    if not complete.all():
        runner.warn(f"{int((~complete).sum())} of the {len(complete)} points lack a position or a height: skipped.")
    _require_three(int(complete.sum()), points.label)
    positions = points.positions[complete]
    pixels, near = _placed(positions, points.crs, image.grid)
    if not near.any():
        raise _far_away(positions, points, image)
    if not near.all():
        x, y = positions[~near][0]
        runner.warn(
            f"{int((~near).sum())} points lie far from “{image.name}”, and are skipped. The first is at {x:.10g}, "
            f"{y:.10g}."
        )
    pixels, heights = merge_repeats(pixels[near], points.heights[complete][near], image.grid, runner)
    _require_three(len(pixels), points.label)
    if in_a_line(pixels, image.grid):
        raise SwardMapError(
            f"The points of {points.label} lie on one line, so the slope across it is unknown. Add points on both "
            "sides of the field."
        )
    runner.info(f"{len(pixels):,} ground points, from {heights.min():.2f} to {heights.max():.2f} m high.")
    ground, shortfall = triangulated(pixels, heights, image, runner)
    if shortfall.nearest > WIDEST_GAP:
        raise _far_away(positions, points, image)
    return ground, shortfall


def triangulated(pixels: np.ndarray, heights: np.ndarray, image: Image, runner: Runner) -> tuple[Image, Shortfall]:
    """The surface through sound points in pixel coordinates. The log says how far it is extrapolated."""
    tin = Tin.through(pixels, heights, image.grid)
    tile_bytes = 16 * (len(image.bands) + 1) * TILE_SIZE**2
    tiles = runner.map(partial(_tile_shortfall, tin, image), image.grid.lattice, task_bytes=tile_bytes)
    valid, outside, nearest, farthest = np.array(list(tiles)).T
    if not valid.any():
        raise SwardMapError(f"“{image.name}” has no valid pixel. Check its nodata value, alpha band and mask.")
    shortfall = Shortfall(float(outside.sum() / valid.sum()), float(nearest.min()), float(farthest.max()))
    if shortfall.share:
        (runner.warn if shortfall.share > MOSTLY_OUTSIDE else runner.info)(
            f"{100 * shortfall.share:.1f} % of “{image.name}” lies outside the hull of the ground points, by up to "
            f"{shortfall.farthest:.2f} m. There the ground continues with their overall slope."
        )
    else:
        runner.info(f"All of “{image.name}” lies inside the hull of the ground points.")
    return Image("terrain", image.grid, (Band("elevation", None),), tin), shortfall


def merge_repeats(pixels: np.ndarray, heights: np.ndarray, grid: Grid, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """One point for each place, with its mean height. They come sorted, so the order of the rows changes nothing."""
    places = np.round(apply_matrix(grid.ground_matrix, pixels) / SAME_PLACE)
    _, firsts, owners = np.unique(places[:, 0] + 1j * places[:, 1], return_index=True, return_inverse=True)
    means = np.bincount(owners, heights) / np.bincount(owners)
    if len(firsts) < len(pixels):
        runner.warn(
            f"{len(pixels) - len(firsts)} points repeat the position of another. Their heights are averaged, and "
            f"differ from the mean by up to {np.abs(heights - means[owners]).max():.3f} m."
        )
    return pixels[firsts], means


def in_a_line(pixels: np.ndarray, grid: Grid) -> bool:
    if len(pixels) < 3:
        return True
    ground = apply_matrix(grid.ground_matrix, pixels - pixels.mean(axis=0))
    along, across = np.linalg.svd(ground, compute_uv=False) / np.sqrt(len(ground))
    return bool(across <= min(NARROWEST_SPREAD, along / 50))


def _tile_shortfall(tin: Tin, image: Image, window: Window) -> tuple[int, int, float, float]:
    distances = tin.heights_and_distances(window)[1][valid_pixels(image.read(window))]
    return len(distances), int((distances > 0).sum()), distances.min(initial=np.inf), distances.max(initial=0)


def _require_three(count: int, label: str) -> None:
    if count < 3:
        raise SwardMapError(
            f"A terrain model needs three or more points with a height, and {label} has {count} that can be used. "
            "Check Z_FIELD, or survey more points."
        )


def _placed(positions: np.ndarray, crs: str, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Positions in pixel coordinates, and which of them are anywhere near the grid."""
    pixels, size = grid.to_pixels(transform_points(positions, crs, grid.crs)), np.array([grid.width, grid.height])
    with np.errstate(invalid="ignore"):
        beyond = np.hypot(*apply_matrix(grid.ground_matrix, pixels - np.clip(pixels, 0, size)).T)
    return pixels, beyond <= max(STRAY_DISTANCE, float(np.hypot(*grid.ground_matrix @ size)))


def _far_away(positions: np.ndarray, points: GroundPoints, image: Image) -> SwardMapError:
    def fit(candidates: np.ndarray, crs: str) -> bool:
        return bool(_placed(candidates, crs, image.grid)[1].any())

    degrees = reference("EPSG:4326").ExportToWkt()
    swap = "exchange X_FIELD and Y_FIELD"
    if fit(positions, points.crs):
        advice = "Check that both are of the same field, and that each has the right CRS"
    elif fit(positions[:, ::-1], points.crs):
        advice = f"Their x and y seem to be swapped: {swap}"
    elif fit(positions, degrees):
        advice = "They seem to be in degrees: set CRS to EPSG:4326"
    elif fit(positions[:, ::-1], degrees):
        advice = f"They seem to be in degrees, with the latitude first: set CRS to EPSG:4326, and {swap}"
    else:
        advice = "Check that both are of the same field, and give the points' CRS"
    (x, y), (west, north) = positions[0], image.grid.origin
    return SwardMapError(
        f"The points of {points.label} are nowhere near “{image.name}”: the first is at {x:.10g}, {y:.10g}, and the "
        f"raster starts at {west:.10g}, {north:.10g}. {advice}."
    )
