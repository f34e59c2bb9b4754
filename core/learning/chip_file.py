"""Chips in a scratch file, so that a network is fed a batch at a time however many there are."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class ChipFile:
    path: Path
    # Of one chip: channels, rows and columns.
    shape: tuple[int, ...]
    # For each chip, the cell that it is of, and the mean and variance of each channel.
    cells: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @staticmethod
    def write(path: Path, shape: tuple[int, ...], batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> ChipFile:
        """Each batch has the chips' cells, and their pixels without gaps."""
        found = [(np.empty(0, np.int64), np.empty((0, shape[0])), np.empty((0, shape[0])))]
        with path.open("wb") as file:
            for cells, pixels in batches:
                file.write(pixels.astype(np.float32).tobytes())
                found.append((cells, pixels.mean(axis=(2, 3), dtype=float), pixels.var(axis=(2, 3), dtype=float)))
        return ChipFile(path, shape, *map(np.concatenate, zip(*found)))

    def read(self, chips: np.ndarray) -> np.ndarray:
        pixels, size = np.empty((len(chips), *self.shape), np.float32), 4 * math.prod(self.shape)
        with self.path.open("rb", buffering=0) as file:
            for chip, into in zip(chips.tolist(), pixels):
                file.seek(chip * size)
                file.readinto(into)
        return pixels
