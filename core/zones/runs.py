"""The zones of one tile, as horizontal runs of pixels. Unlike a label raster, runs may overlap."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..imagery.grid import Grid
from ..kernels import kernel
from ..tiles import Window

WHOLE = -1


@dataclass(frozen=True)
class Runs:
    window: Window
    ids: np.ndarray
    # For each zone, the last tile that holds a part of it, or WHOLE when it lies in this tile alone.
    last_tile: np.ndarray
    # Zone i has the spans starts[i] to starts[i + 1], in raster order.
    starts: np.ndarray
    # Row, first column and the column after the last, counted from the window's corner.
    spans: np.ndarray

    def paint(self, values: np.ndarray, elsewhere: float = 0) -> np.ndarray:
        """The window with each zone's value. Where zones overlap, the later one shows."""
        canvas = np.full(self.window.shape, elsewhere, values.dtype)
        _paint(self.starts, self.spans, values, canvas)
        return canvas

    def tightened(self) -> Runs:
        """The same runs in the smallest window, so that no pixel is read in vain."""
        if not len(self.spans):
            return Runs(self.window._replace(width=1, height=1), self.ids, self.last_tile, self.starts, self.spans)
        rows, lefts, rights = self.spans.T
        top, left = int(rows.min()), int(lefts.min())
        width, height = int(rights.max()) - left, int(rows.max()) + 1 - top
        window = Window(self.window.x + left, self.window.y + top, width, height)
        return Runs(window, self.ids, self.last_tile, self.starts, self.spans - np.array([top, left, left], np.int32))


class Part(Protocol):
    """Plain data from which a task can make a tile's runs."""

    @property
    def ids(self) -> np.ndarray: ...

    def runs(self) -> Runs: ...


class Zones(Protocol):
    """Zones numbered from 0, on the lattice of a grid. Every zone is in at least one tile."""

    @property
    def grid(self) -> Grid: ...

    @property
    def count(self) -> int: ...

    def tiles(self) -> list[int]:
        """The tiles that hold any zone, in order."""

    def part(self, tile: int) -> Part: ...


@kernel
def _paint(starts: np.ndarray, spans: np.ndarray, values: np.ndarray, canvas: np.ndarray) -> None:
    for zone in range(len(values)):
        for span in range(starts[zone], starts[zone + 1]):
            for x in range(spans[span, 1], spans[span, 2]):
                canvas[spans[span, 0], x] = values[zone]


def expand(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some groups of a ragged array: the positions of their items, and their new starts."""
    lengths = starts[chosen + 1] - starts[chosen]
    new_starts = starts_of(lengths)
    return np.repeat(starts[chosen] - new_starts[:-1], lengths) + np.arange(new_starts[-1]), new_starts


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
