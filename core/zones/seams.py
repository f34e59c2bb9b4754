"""Uniting the pieces of neighbouring tiles. Only pieces on seams are ever held in memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..kernels import find_root, kernel, unite
from .runs import starts_of

# What the neighbours need to know of a tile: the number of its "pieces" and, for "left", "top", "right" and
# "bottom", two rows with the piece of each pixel on that side and whether it goes on beyond.
Border = Mapping[str, np.ndarray]


def border_of(pieces: int, sides: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
    return {"pieces": np.array(pieces), **{side: np.array(rows, np.int32) for side, rows in sides.items()}}


class Seams(NamedTuple):
    """All pieces are numbered from 0 in one series, in which each tile starts at its `first_piece`."""

    first_piece: np.ndarray
    # The pieces that are united with another, in order, and for each the place in `joined` of its set's first.
    joined: np.ndarray
    roots: np.ndarray


def join_seams(borders: Iterable[Border | None], columns: int) -> Seams:
    """Two pieces that touch across a seam are one when either tile says that its piece goes on."""
    counts, pairs, total = [], [np.empty((0, 2), np.int64)], 0
    recent: dict[int, tuple[Border, int]] = {}
    for tile, border in enumerate(borders):
        counts.append(0 if border is None else int(border["pieces"]))
        if border is not None:
            before = {
                ("left", "right"): tile - 1 if tile % columns else -1,
                ("top", "bottom"): tile - columns,
            }
            for (my_side, their_side), neighbour in before.items():
                if neighbour in recent:
                    other, its_first = recent[neighbour]
                    (mine, i_go_on), (theirs, they_go_on) = border[my_side], other[their_side]
                    one = (mine > 0) & (theirs > 0) & (i_go_on + they_go_on > 0)
                    keys = np.unique(mine[one].astype(np.int64) << 32 | theirs[one])
                    pairs.append(np.column_stack([total + (keys >> 32), its_first + (keys & 0xFFFFFFFF)]) - 1)
            recent[tile] = border, total
            total += counts[-1]
        recent.pop(tile - columns, None)
    joined, places = np.unique(np.concatenate(pairs), return_inverse=True)
    return Seams(starts_of(np.array(counts, np.int64)), joined, _roots(places.reshape(-1, 2), len(joined)))


@kernel
def _roots(pairs: np.ndarray, count: int) -> np.ndarray:
    parent = np.arange(count)
    for pair in range(len(pairs)):
        unite(parent, pairs[pair, 0], pairs[pair, 1])
    for node in range(count):
        parent[node] = find_root(parent, node)
    return parent
