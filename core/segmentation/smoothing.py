"""Mean-shift smoothing and linking, as in OTB's `MeanShiftSmoothing` and `LSMSSegmentation`.

Each pixel climbs to a mode in the joint space of position and value, under a flat kernel that is one
ball. Whole numbers often lie exactly on that ball, so the pixels that float32 cannot call are decided
again in float64, in OTB's order of operations.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..imagery.image import Image, valid_pixels
from ..kernels import inlined, kernel
from ..task_context import checkpoint
from ..tiles import Window
from ..zones.segments import LEFT, UP, VALID
from .window_sums import LANES, window_sums

MOST_STEPS = 100
SETTLED = float(np.float32(0.1))


class Smoothed(NamedTuple):
    pixels: np.ndarray
    # As (row, column, …): the values at each pixel's mode, then its displacement in x and y.
    modes: np.ndarray


def smooth(image: Image, window: Window, spatial_radius: int, range_radius: float) -> Smoothed | None:
    """None when no pixel is valid."""
    bands = (0,) * len(image.bands)
    rows_between_checks = max(1, 20_000 // spatial_radius**2)
    modes = np.full((*window.shape, len(bands) + 2), np.nan, np.float32)
    pending = None
    # Few pixels travel four radii. Those that do are run again in a wider window.
    halo = 5 * spatial_radius + LANES
    while pending is None or pending.any():
        around = window.grown(halo).within(image.grid.extent.grown(spatial_radius + LANES + 1))
        pixels = np.ascontiguousarray(image.read(around))
        if pending is None:
            pending = valid_pixels(pixels[(..., *window.slices(around))])
            if not pending.any():
                return None
        for top in range(0, window.height, rows_between_checks):
            checkpoint()
            rows, start = slice(top, top + rows_between_checks), (window.x, window.y + top)
            radii = spatial_radius, float(np.float32(range_radius))
            _climb(pixels, bands, (around.x, around.y), start, *radii, pending[rows], modes[rows])
        halo *= 2
    return Smoothed(pixels[(..., *window.slices(around))], modes)


def link(modes: np.ndarray, spatial_radius: int, range_radius: float) -> np.ndarray:
    """The links of all pixels but the first row and column, which are only there as neighbours."""
    # OTB hands both thresholds on as text of six digits.
    return _link(modes, *(float(np.float32(f"{radius / 2:.6g}")) for radius in (spatial_radius, range_radius)))


@kernel
def _climb(
    pixels: np.ndarray,
    bands: tuple[int, ...],
    origin: tuple[int, int],
    start: tuple[int, int],
    spatial_radius: int,
    range_radius: float,
    pending: np.ndarray,
    modes: np.ndarray,
) -> None:
    """Coordinates are those of the whole image, because rounding depends on them."""
    count = len(bands)
    _, height, width = pixels.shape
    side = 2 * spatial_radius + 1
    vectors = (side + LANES - 1) // LANES
    per_pixel = np.float32(range_radius / spatial_radius)
    value, centre, shift = np.empty(count), np.empty(count, np.float32), np.empty(count)
    sums, doubts = np.empty(count + 3, np.float32), np.empty((2 * side * vectors, 3), np.int64)
    for row in range(pending.shape[0]):
        for column in range(pending.shape[1]):
            if not pending[row, column]:
                continue
            x, y = float(start[0] + column), float(start[1] + row)
            magnitude = 0.0
            for band in range(count):
                value[band] = pixels[band, start[1] + row - origin[1], start[0] + column - origin[0]]
                magnitude += abs(value[band])
            margin = 1e-5 + 2.5e-7 * (magnitude / range_radius + count)
            surely_in, surely_out = (
                np.float32(range_radius**2 * (1 - margin)),
                np.float32(range_radius**2 * (1 + margin)),
            )
            escaped = False
            for _ in range(MOST_STEPS):
                left, top = int(x + 0.5) - spatial_radius, int(y + 0.5) - spatial_radius
                corner = left - origin[0], top - origin[1]
                escaped = min(corner) < 0 or corner[0] + vectors * LANES > width or corner[1] + side > height
                if escaped:
                    break
                for band in range(count):
                    centre[band] = value[band]
                limits = np.float32(left - x), np.float32(top - y), per_pixel, surely_in, surely_out
                doubt_count = window_sums(pixels, bands, corner, side, limits, centre, sums, doubts)
                _sort_by_strip_and_row(doubts, doubt_count)
                members, columns, rows = (
                    np.float64(sums[count]),
                    np.float64(sums[count + 1]),
                    np.float64(sums[count + 2]),
                )
                for band in range(count):
                    shift[band] = sums[band] + members * (centre[band] - value[band])
                for doubt in range(doubt_count):
                    lanes, down = doubts[doubt, 2], doubts[doubt, 1]
                    while lanes:
                        across = doubts[doubt, 0] + trailing_zeros(lanes)
                        lanes &= lanes - 1
                        distance = _squared((left + across - x) / spatial_radius)
                        distance += _squared((top + down - y) / spatial_radius)
                        for band in range(count):
                            difference = pixels[band, corner[1] + down, corner[0] + across] - value[band]
                            distance += _squared(difference / range_radius)
                        if distance <= 1:
                            members, columns, rows = members + 1, columns + across, rows + down
                            for band in range(count):
                                shift[band] += pixels[band, corner[1] + down, corner[0] + across] - value[band]
                if members == 0:
                    break
                step_x, step_y = (
                    (columns + members * (left - x)) / members,
                    (rows + members * (top - y)) / members,
                )
                x, y, moved = x + step_x, y + step_y, _squared(step_x) + _squared(step_y)
                for band in range(count):
                    step = shift[band] / members
                    value[band] += step
                    moved += _squared(step)
                if moved < SETTLED:
                    break
            pending[row, column] = escaped
            for band in range(count):
                modes[row, column, band] = value[band]
            modes[row, column, count], modes[row, column, count + 1] = (
                x - (start[0] + column),
                y - (start[1] + row),
            )


@inlined
def _sort_by_strip_and_row(doubts: np.ndarray, count: int) -> None:
    """So that they are added in one order, however long the processor's vectors are."""
    for unsorted in range(1, count):
        for i in range(unsorted, 0, -1):
            if doubts[i - 1, 0] // LANES < doubts[i, 0] // LANES or doubts[i - 1, 1] <= doubts[i, 1]:
                break
            for part in range(3):
                doubts[i - 1, part], doubts[i, part] = doubts[i, part], doubts[i - 1, part]


@inlined
def _squared(value: float) -> float:
    return value * value


@kernel
def _link(modes: np.ndarray, spatial_limit: float, range_limit: float) -> np.ndarray:
    height, width, count = modes.shape[0] - 1, modes.shape[1] - 1, modes.shape[2] - 2
    links = np.zeros((height, width), np.uint8)
    for y in range(1, height + 1):
        for x in range(1, width + 1):
            bits = 0 if np.isnan(modes[y, x, 0]) else VALID
            for bit, other_y, other_x in ((LEFT, y, x - 1), (UP, y - 1, x)):
                apart = 0.0
                for band in range(count):
                    apart += _squared(np.float64(modes[y, x, band]) - modes[other_y, other_x, band])
                drift = _squared(np.float64(modes[y, x, count]) - modes[other_y, other_x, count])
                drift += _squared(np.float64(modes[y, x, count + 1]) - modes[other_y, other_x, count + 1])
                bits |= bit * ((np.sqrt(apart) < range_limit) & (np.sqrt(drift) < spatial_limit))
            links[y - 1, x - 1] = bits
    return links
