"""Whether the files of a run will fit on their disks, found before it starts."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..runner import Runner
from ..spread import spread_order
from ..tiles import TILE_SIZE
from .image import Image

PROBED_TILES = 24
# Bytes for each valid pixel: the links and labels of a segmentation, and compressed label, class and float rasters.
SEGMENTING, LABELS, CLASSES, SHARES = 3.4, 0.8, 0.3, 1.2


def _probes(image: Image) -> Iterator[np.ndarray]:
    tiles = image.tiles()
    return (image.read(image.grid.lattice[tiles[place]]) for place in spread_order(len(tiles))[:PROBED_TILES])


def promise_room(image: Image, needs: Sequence[tuple[Path, float]], runner: Runner) -> None:
    """`needs` are folders, each with its bytes for a valid pixel."""
    pixels: float = min(len(image.tiles()) * TILE_SIZE**2, image.grid.extent.pixels)
    if not all(runner.workspace.has_room(folder, pixels * sum(size for _, size in needs)) for folder, _ in needs):
        pixels *= float(np.mean([np.isfinite(values[0]).mean() for values in _probes(image)]))
    for folder, size in needs:
        runner.workspace.promise(folder, pixels * size)


def promise_room_for_copy(image: Image, dtype: type, folder: Path, runner: Runner) -> None:
    size = image.grid.extent.pixels * len(image.bands) * np.dtype(dtype).itemsize
    if not runner.workspace.has_room(folder, size):
        tiles = (np.nan_to_num(values).astype(dtype) for values in _probes(image))
        size *= np.mean([len(zlib.compress(tile.tobytes(), 1)) / tile.nbytes for tile in tiles])
    runner.workspace.promise(folder, size)
