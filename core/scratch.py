"""A raster that one pass leaves on disk for the next, a file for each tile."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .tiles import Lattice, Window


@dataclass(frozen=True)
class TileStore:
    """A tile that was never saved reads as zeros, so empty tiles take no room."""

    folder: Path
    lattice: Lattice

    def _path(self, tile: int) -> Path:
        return self.folder / f"{tile}.npy"

    def save(self, tile: int, values: np.ndarray) -> None:
        with self._path(tile).open("wb") as file:
            np.lib.format.write_array(file, values, allow_pickle=False)

    def load(self, tile: int) -> np.ndarray | None:
        path = self._path(tile)
        return np.load(path, allow_pickle=False) if path.exists() else None

    def read(self, window: Window, dtype: type) -> np.ndarray:
        values: np.ndarray = np.zeros(window.shape, dtype)
        for tile in self.lattice.touching(window):
            stored = self.load(tile)
            if stored is not None:
                part = window.within(self.lattice[tile])
                values[part.slices(window)] = stored[part.slices(self.lattice[tile])]
        return values
