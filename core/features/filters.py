"""Gaussian filters that see neither nodata nor the edge of a tile.

Values are kept multiplied by their weight, which is the last channel and is 0 for an invalid pixel. A blur
treats all channels alike, so dividing by the blurred weight gives the mean of the valid pixels alone.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..kernels import kernel
from ..tiles import Window
from ..zones.runs import Runs

COARSEST_LEVEL = 3


@dataclass(frozen=True)
class Field:
    # float32, as (row, column, channel).
    weighted: np.ndarray
    # In the image's pixels. Its corner is a multiple of the coarsest step, so every tile samples the same pixels.
    window: Window
    # Samples are 2 ** level pixels apart.
    level: int = 0

    @staticmethod
    def of(planes: np.ndarray, window: Window) -> Field:
        return Field(_weigh(np.ascontiguousarray(planes, np.float32)), window)

    def blurred(self, sigma: float) -> Field:
        """`sigma` is in samples."""
        return Field(_blur(self.weighted, _taps(sigma), 1), self.window, self.level)

    def halved(self, sigma: float) -> Field:
        return Field(_blur(self.weighted, _taps(sigma), 2), self.window, self.level + 1)

    def cut(self, window: Window) -> Field:
        rows, columns = (
            slice(part.start >> self.level, part.stop >> self.level) for part in window.slices(self.window)
        )
        return Field(np.ascontiguousarray(self.weighted[rows, columns]), window, self.level)

    def sums(self, runs: Runs, valid: np.ndarray) -> np.ndarray:
        """Each channel's sum over the valid pixels of each zone. A pixel takes the nearest sample."""
        half = 2**self.level // 2
        x, y = runs.window.x - self.window.x + half, runs.window.y - self.window.y + half
        return _sum(runs.starts, runs.spans, valid, self.weighted, x, y, self.level)


def aligned(window: Window, halo: int) -> Window:
    """At least a halo wider, with every edge on the coarsest samples."""
    step, wide = 2**COARSEST_LEVEL, window.grown(halo)
    x, y = wide.x // step * step, wide.y // step * step
    return Window(x, y, -((x - wide.right) // step) * step, -((y - wide.bottom) // step) * step)


@cache
def _taps(sigma: float) -> np.ndarray:
    reach = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


@kernel
def _weigh(planes: np.ndarray) -> np.ndarray:
    count, height, width = planes.shape
    weighted = np.empty((height, width, count + 1), np.float32)
    for y in range(height):
        for x in range(width):
            valid = True
            for channel in range(count):
                valid &= np.isfinite(planes[channel, y, x])
            for channel in range(count):
                weighted[y, x, channel] = planes[channel, y, x] if valid else 0
            weighted[y, x, count] = valid
    return weighted


@kernel
def _add_scaled(total: np.ndarray, values: np.ndarray, factor: np.float32) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@kernel
def _blur(values: np.ndarray, taps: np.ndarray, step: int) -> np.ndarray:
    height, width, count = values.shape
    reach, length = len(taps) // 2, width * count
    rows, result = values.reshape(height, length), np.empty((height // step, width // step, count), np.float32)
    down, across = np.empty(length + 2 * reach * count, np.float32), np.empty(length, np.float32)
    for y in range(len(result)):
        down[:] = across[:] = 0
        for tap in range(max(0, reach - y * step), min(len(taps), height + reach - y * step)):
            _add_scaled(down[reach * count : reach * count + length], rows[y * step + tap - reach], taps[tap])
        for tap in range(len(taps)):
            _add_scaled(across, down[tap * count :], taps[tap])
        target = result[y].reshape(-1)
        for x in range(result.shape[1]):
            for channel in range(count):
                target[np.uint64(x * count + channel)] = across[np.uint64(x * step * count + channel)]
    return result


@kernel
def _sum(
    starts: np.ndarray, spans: np.ndarray, valid: np.ndarray, values: np.ndarray, x: int, y: int, level: int
) -> np.ndarray:
    count = values.shape[2]
    sums = np.zeros((len(starts) - 1, count))
    for zone in range(len(sums)):
        total = sums[zone]
        for span in range(starts[zone], starts[zone + 1]):
            row, column, end = spans[span, 0], np.int64(spans[span, 1]), spans[span, 2]
            while column < end:
                sample = (x + column) >> level
                stop, pixels = min(end, ((sample + 1) << level) - x), 0.0
                for inside in range(column, stop):
                    pixels += valid[row, inside]
                found = values[(y + row) >> level, sample]
                for channel in range(count):
                    total[channel] += pixels * found[channel]
                column = stop
    return sums
