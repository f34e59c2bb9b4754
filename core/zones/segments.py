"""Segments as zones: a label raster in scratch tiles, united across the seams.

A segmenter labels a tile with a halo around it. The core's connected pieces are kept, and joined to
those that they touch across a seam, so a segment is always connected.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..imagery.grid import Grid
from ..kernels import kernel, unite
from ..scratch import TileStore
from ..tiles import Window
from .runs import WHOLE, Part, Runs
from .seams import Border, border_of, join_seams

# The bits of a link raster: a pixel is valid, and is joined to the one on its left, or the one above.
VALID, LEFT, UP = 1, 2, 4


@kernel
def components(links: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the connected pixels from 1, in raster order. Links that leave the array are ignored."""
    height, width = links.shape
    labels = np.zeros((height, width), np.int32)
    parent = np.zeros(height * width + 1, np.int32)
    opened = 0
    for y in range(height):
        for x in range(width):
            left = labels[y, x - 1] if x and links[y, x] & LEFT else 0
            up = labels[y - 1, x] if y and links[y, x] & UP else 0
            if left and up and left != up:
                unite(parent, left, up)
            fresh = 1 if links[y, x] and not (left or up) else 0
            opened += fresh
            if fresh:
                parent[opened] = opened
            labels[y, x] = opened if fresh else max(left, up)
    count = 0
    for label in range(1, opened + 1):
        # A parent is always lower than its child, so it already holds its final number.
        is_root = parent[label] == label
        count += is_root
        parent[label] = count if is_root else parent[parent[label]]
    for y in range(height):
        for x in range(width):
            labels[y, x] = parent[labels[y, x]]
    return labels, count


def diced(labels: np.ndarray, window: Window, side: int) -> np.ndarray:
    """Segments larger than a square of that side, cut along a fixed grid of such squares. 0 cuts nothing."""
    if not side:
        return labels
    is_large = np.bincount(labels.ravel()) > side**2
    is_large[0] = False
    rows, columns = np.arange(window.y, window.bottom) // side % 2, np.arange(window.x, window.right) // side % 2
    return np.asarray(4 * labels.astype(np.int64) + is_large[labels] * (2 * rows[:, None] + columns))


def keep_core(tile: Window, labels: np.ndarray, window: Window) -> dict[str, np.ndarray]:
    """A tile's pieces and border, to store. `labels` covers `window`, at least a pixel wider, and 0 is no segment."""
    around = labels[tile.grown(1).slices(window)]
    core = around[1:-1, 1:-1]
    left, up = core == around[1:-1, :-2], core == around[:-2, 1:-1]
    pieces, count = components((VALID + left * np.uint8(LEFT) + up * np.uint8(UP)) * (core > 0).view(np.uint8))
    sides = {
        "left": (pieces[:, 0], left[:, 0]),
        "top": (pieces[0], up[0]),
        "right": (pieces[:, -1], core[:, -1] == around[1:-1, -1]),
        "bottom": (pieces[-1], core[-1] == around[-1, 1:-1]),
    }
    return {"pixels": pieces.astype(np.min_scalar_type(count)), **border_of(count, sides)}


class Segments:
    """Numbered by tile, and within a tile by their first pixel."""

    def __init__(self, grid: Grid, store: TileStore, borders: Iterable[Border | None]) -> None:
        self.grid, self._store = grid, store
        self._first_piece, self._joined, roots = join_seams(borders, store.lattice.columns)
        self._is_root = roots == np.arange(len(roots))
        absorbed = self._joined[~self._is_root]
        self._first_id = self._first_piece - np.searchsorted(absorbed, self._first_piece)
        self._joined_ids = (self._joined - np.searchsorted(absorbed, self._joined))[roots]
        last_tile = np.zeros(len(roots), np.int64)
        np.maximum.at(last_tile, roots, np.searchsorted(self._first_piece, self._joined, "right") - 1)
        self._last_tile = last_tile[roots]
        self.count = int(self._first_id[-1])

    def tiles(self) -> list[int]:
        return list(np.flatnonzero(np.diff(self._first_piece)).tolist())

    def labels(self, window: Window) -> np.ndarray:
        """Ids counted from 1, and 0 where there is no segment."""
        labels = np.zeros(window.shape, np.int64)
        for tile in self._store.lattice.touching(window):
            runs = self.part(tile).runs()
            common = window.within(runs.window)
            labels[common.slices(window)] = runs.paint(runs.ids + 1)[common.slices(runs.window)]
        return labels

    def part(self, tile: int) -> Part:
        first, end = self._first_piece[tile : tile + 2]
        joined = slice(*np.searchsorted(self._joined, [first, end]))
        places = self._joined[joined] - first
        opens_segment = np.ones(end - first, bool)
        opens_segment[places] = self._is_root[joined]
        ids = self._first_id[tile] + np.cumsum(opens_segment) - 1
        ids[places] = self._joined_ids[joined]
        last_tile = np.full(len(ids), WHOLE)
        last_tile[places] = self._last_tile[joined]
        return _StoredPieces(self._store, tile, ids, last_tile)


@dataclass(frozen=True)
class _StoredPieces:
    store: TileStore
    tile: int
    ids: np.ndarray
    last_tile: np.ndarray

    def runs(self) -> Runs:
        window = self.store.lattice[self.tile]
        starts, spans = _spans_by_piece(self.store.read(window, np.int32, self.tile), len(self.ids))
        return Runs(window, self.ids, self.last_tile, starts, spans)


@kernel
def _spans_by_piece(pieces: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    height, width = pieces.shape
    starts = np.zeros(count + 2, np.int64)
    for y in range(height):
        for x in range(width):
            starts[pieces[y, x] + 1] += x == 0 or pieces[y, x] != pieces[y, x - 1]
    starts[1] = 0
    for piece in range(1, count + 1):
        starts[piece + 1] += starts[piece]
    spans = np.empty((starts[count + 1], 3), np.int32)
    for y in range(height):
        begin = 0
        for x in range(1, width + 1):
            piece = pieces[y, x - 1]
            if x == width or pieces[y, x] != piece:
                if piece:
                    spans[starts[piece], 0], spans[starts[piece], 1], spans[starts[piece], 2] = y, begin, x
                    starts[piece] += 1
                begin = x
    return starts[: count + 1], spans
