"""Some of a set of zones, so that no time goes into measuring the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .runs import Part, Runs, Zones, expand


class ChosenZones:
    """Numbered by their place in `ids`, which must be in order."""

    def __init__(self, zones: Zones, ids: np.ndarray) -> None:
        self.grid, self.count = zones.grid, len(ids)
        self._zones, self._ids = zones, ids

    def tiles(self) -> list[int]:
        return [tile for tile in self._zones.tiles() if len(self.part(tile).ids)]

    def part(self, tile: int) -> Part:
        whole = self._zones.part(tile)
        places = np.searchsorted(self._ids, whole.ids)
        kept = np.flatnonzero(np.append(self._ids, -1)[places] == whole.ids)
        return _ChosenPart(whole, kept, places[kept])


class MarkedZones:
    """Those that a mask marks, under their own numbers."""

    def __init__(self, zones: Zones, marked: np.ndarray) -> None:
        self.grid, self.count = zones.grid, zones.count
        self._zones, self._marked = zones, marked

    def tiles(self) -> list[int]:
        return [tile for tile in self._zones.tiles() if len(self.part(tile).ids)]

    def part(self, tile: int) -> Part:
        whole = self._zones.part(tile)
        kept = np.flatnonzero(self._marked[whole.ids])
        return whole if len(kept) == len(whole.ids) else _ChosenPart(whole, kept, whole.ids[kept])


@dataclass(frozen=True)
class _ChosenPart:
    whole: Part
    kept: np.ndarray
    ids: np.ndarray

    def runs(self) -> Runs:
        runs = self.whole.runs()
        spans, starts = expand(runs.starts, self.kept)
        return Runs(runs.window, self.ids, runs.last_tile[self.kept], starts, runs.spans[spans])
