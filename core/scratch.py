"""What one pass leaves on disk for the next, a file for each tile."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Optional

import numpy as np

from .runner import Runner
from .tiles import Lattice, Window

# A tile's raster under "pixels", and whatever else the driver needs to know of it. None for an empty tile.
Arrays = Optional[dict[str, np.ndarray]]


@dataclass(frozen=True)
class TileStore:
    """A tile that was never saved reads as zeros, so empty tiles take no room."""

    folder: Path
    lattice: Lattice
    # Whether the tiles are to be trusted after a power cut.
    durable: bool = False

    @staticmethod
    def new(purpose: str, lattice: Lattice, runner: Runner) -> TileStore:
        return TileStore(runner.kept(purpose), lattice, runner.can_resume)

    def _path(self, tile: int) -> Path:
        return self.folder / f"{tile}.npz"

    def fill(
        self, task: Callable[..., Arrays], items: Mapping[int, tuple[object, ...]], task_bytes: int, runner: Runner
    ) -> Iterator[Arrays]:
        """Store `task(tile, *item)` for each item that is not here yet. Yields every tile's arrays but its pixels."""
        results = runner.map_tiles(partial(self._make, task), items.items(), task_bytes=task_bytes)
        return (next(results) if tile in items else None for tile in range(len(self.lattice)))

    def _make(self, task: Callable[..., Arrays], item: tuple[int, tuple[object, ...]]) -> Arrays:
        tile, path = item[0], self._path(item[0])
        if path.exists():
            with np.load(path, allow_pickle=False) as stored:
                return {name: stored[name] for name in stored.files if name != "pixels"}
        arrays = task(tile, *item[1])
        if arrays is None:
            return None
        # Under another name until it is whole, because a worker or the run may be killed at any moment.
        partial_path = path.with_suffix(f".{uuid.uuid4().hex}")
        with partial_path.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
            file.flush()
            if self.durable:
                os.fsync(file.fileno())
        partial_path.replace(path)
        return {name: array for name, array in arrays.items() if name != "pixels"}

    def read(self, window: Window, dtype: type, needed: int | None = None) -> np.ndarray:
        """The tile `needed` is known to have been saved, so its absence is an error."""
        values: np.ndarray = np.zeros(window.shape, dtype)
        for tile in self.lattice.touching(window):
            if tile == needed or self._path(tile).exists():
                with np.load(self._path(tile), allow_pickle=False) as stored:
                    part = window.within(self.lattice[tile])
                    values[part.slices(window)] = stored["pixels"][part.slices(self.lattice[tile])]
        return values
