"""Finishing the merges that wait at the seams, in one sweep over the tiles' region graphs.

Only the front of the sweep is in memory. Regions far behind it go to shelves on disk, and their neighbours
are frozen. Should one of those come to want a merge after all, the shelves are fetched back, last first.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..scratch import Arrays
from ..task_context import checkpoint
from ..tiles import TILE_SIZE
from .best_fit import AT_SEAM, BY_SHELF, Criterion, merge_best_fits

# A region's tags: the id of its first pixel, the last tile that it touches, and the first shelf that it touches.
ID, LAST_TILE, SHELF = range(3)
NO_SHELF = 2**62
# Pixels' ids count on from tile to tile.
IDS_PER_TILE = TILE_SIZE**2
# The regions in a step of the sweep, and on a shelf.
BATCH = 50_000
# A merge seldom makes another possible, so one that is this many neighbours away all but never does.
RINGS = 6


class Graph(NamedTuple):
    tags: np.ndarray
    regions: np.ndarray
    # Two ids, and the sides that they share.
    edges: np.ndarray


def merge_across_seams(tiles: Iterable[Arrays], criterion: Criterion, folder: Path) -> list[int]:
    """Returns the tiles that have regions, and leaves the file `labels_path` for each."""
    sweep, arrived, occupied = _Sweep(criterion, folder), [], []
    for tile, arrays in enumerate(tiles):
        if arrays is not None:
            arrived.append(Graph(**arrays))
            occupied.append(tile)
            # A step goes through the whole front, so it has to bring at least as much that is new.
            if sum(len(graph.tags) for graph in arrived) >= max(BATCH, sweep.front):
                sweep.advance(arrived, tile)
                arrived = []
    if arrived:
        sweep.advance(arrived, occupied[-1])
    _trace_back(folder, sweep.steps)
    return occupied


def labels_path(folder: Path, tile: int) -> Path:
    """It holds 0, and then the label of the segment that each of the tile's regions has become a part of."""
    return folder / f"labels-{tile}.npy"


def by_id(edges: np.ndarray, tags: np.ndarray) -> np.ndarray:
    return np.column_stack([tags[:, ID][edges[:, :2]], edges[:, 2]])


class _Sweep:
    def __init__(self, criterion: Criterion, folder: Path) -> None:
        self._criterion, self._folder = criterion, folder
        self._live: list[Graph] = []
        self._shelves = self.steps = self.front = 0

    def advance(self, arrived: Sequence[Graph], tile: int) -> None:
        graphs, new_ids = [*self._live, *arrived], np.concatenate([graph.tags[:, ID] for graph in arrived])
        while True:
            graph, ends, waiting = self._merge(graphs, new_ids, tile)
            needed = int(graph.tags[waiting, SHELF].min(initial=NO_SHELF))
            if needed == NO_SHELF:
                break
            graphs, new_ids = [graph, *map(self._fetch, range(needed, self._shelves))], new_ids[:0]
            self._shelves = needed
            for fetched in graphs:
                fetched.tags[fetched.tags[:, SHELF] >= needed, SHELF] = NO_SHELF
        near = waiting | (graph.tags[:, LAST_TILE] > tile)
        for _ in range(RINGS):
            near[ends[near[ends[:, 0]] | near[ends[:, 1]]]] = True
        self._live, self.front = [self._shelve(graph, ends, ~near)], int(near.sum())

    def _merge(self, graphs: Sequence[Graph], new_ids: np.ndarray, tile: int) -> tuple[Graph, np.ndarray, np.ndarray]:
        """Also returns the places of each edge's ends, and which regions are still waiting."""
        checkpoint()
        tags, regions, edges = (np.concatenate(parts) for parts in zip(*graphs))
        order = np.argsort(tags[:, ID], kind="stable")
        tags, regions, ids = tags[order], regions[order], tags[order, ID]
        edges[:, :2] = np.searchsorted(ids, edges[:, :2])
        frozen = np.where(tags[:, LAST_TILE] > tile, AT_SEAM, BY_SHELF * (tags[:, SHELF] != NO_SHELF))
        merged = merge_best_fits(regions, edges, frozen, self._criterion)
        tags = tags[merged.firsts]
        into = tags[merged.places, ID]
        np.savez(self._folder / f"step-{self.steps}.npz", new=new_ids, gone=ids[into != ids], into=into[into != ids])
        self.steps += 1
        return Graph(tags, merged.regions, by_id(merged.edges, tags)), merged.edges[:, :2], merged.waiting

    def _shelve(self, graph: Graph, ends: np.ndarray, settled: np.ndarray) -> Graph:
        """Returns the rest. An edge goes with the first of its ends to be shelved."""
        shelf = np.where(settled, self._shelves + (np.cumsum(settled) - 1) // BATCH, NO_SHELF)
        of_ends = shelf[ends]
        of_edge = np.minimum(of_ends[:, 0], of_ends[:, 1])
        rows, sides = np.nonzero(of_ends > of_edge[:, None])
        np.minimum.at(graph.tags[:, SHELF], ends[rows, sides], of_edge[rows])

        def on(number: int) -> Graph:
            return Graph(graph.tags[shelf == number], graph.regions[shelf == number], graph.edges[of_edge == number])

        for _ in range(0, int(settled.sum()), BATCH):
            np.savez(self._folder / f"shelf-{self._shelves}.npz", *on(self._shelves))
            self._shelves += 1
        return on(NO_SHELF)

    def _fetch(self, shelf: int) -> Graph:
        return Graph(*_load(self._folder / f"shelf-{shelf}.npz"))


def _load(path: Path) -> list[np.ndarray]:
    with np.load(path, allow_pickle=False) as stored:
        return [stored[name] for name in stored.files]


def _trace_back(folder: Path, steps: int) -> None:
    """From the last step to the first, so that only the fate of the regions on the front has to be remembered."""
    # In order of the first row, which has regions that were absorbed. The second has where they ended up.
    fates = np.full((2, 1), -1, np.int64)
    for step in reversed(range(steps)):
        checkpoint()
        new, gone, into = _load(folder / f"step-{step}.npz")
        fates = np.column_stack([fates, np.stack([gone, _final(into, fates)])])
        fates = fates[:, np.argsort(fates[0], kind="stable")]
        if len(new):
            for ids in np.split(new, np.flatnonzero(np.diff(new // IDS_PER_TILE)) + 1):
                np.save(labels_path(folder, int(ids[0]) // IDS_PER_TILE), np.append(0, _final(ids, fates) + 1))
            fates = fates[:, fates[0] < new[0]]


def _final(ids: np.ndarray, fates: np.ndarray) -> np.ndarray:
    gone, final = fates[:, np.searchsorted(fates[0], ids, "right") - 1]
    return np.where(gone == ids, final, ids)
