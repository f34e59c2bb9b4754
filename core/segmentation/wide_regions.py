"""The means of linked regions that are wider than a tile's halo, such as bare soil between rows.

Small regions pick a neighbour by its mean. With only the part that a tile sees, up to one segment in
seven would differ from the result in one piece.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..kernels import kernel
from ..tiles import Lattice
from ..zones.seams import Border, border_of, join_seams
from ..zones.segments import LEFT, UP, components

# Smaller pieces are most of those on a seam, and hardly move a mean.
SMALLEST_PIECE = 16


def regions_on_border(links: np.ndarray, pixels: np.ndarray) -> dict[str, np.ndarray]:
    """A Border, with the "totals" of each piece: the place of one of its pixels, its size, and each band's sum."""
    labels, count = components(links)
    edges: dict[str, Any] = {"left": np.s_[:, 0], "top": np.s_[0], "right": np.s_[:, -1], "bottom": np.s_[-1]}
    kept = np.zeros(count + 1, bool)
    kept[np.concatenate([labels[edge] for edge in edges.values()])] = True
    kept &= np.bincount(labels.ravel(), minlength=count + 1) >= SMALLEST_PIECE
    kept[0] = False
    pieces = np.cumsum(kept) * kept
    # Links point left and up, so the tiles to the right and below speak for those two sides.
    bits = {"left": LEFT, "top": UP, "right": 0, "bottom": 0}
    sides = {side: (pieces[labels[edge]], links[edge] & bits[side] > 0) for side, edge in edges.items()}
    return {**border_of(int(kept.sum()), sides), "totals": _totals(labels, pieces, pixels, int(kept.sum()))}


def unite_regions(tiles: Iterable[Border | None], lattice: Lattice) -> dict[int, np.ndarray]:
    """For each tile, a row for each piece that crosses a seam: a pixel's place, the whole size and mean."""
    totals: dict[int, np.ndarray] = {}

    def borders() -> Iterator[Border | None]:
        for tile, regions in enumerate(tiles):
            if regions is not None:
                totals[tile] = regions["totals"]
            yield regions

    first_piece, joined, roots = join_seams(borders(), lattice.columns)
    if not totals:
        return {}
    pieces = np.concatenate(list(totals.values()))[joined]
    whole = np.zeros_like(pieces)
    np.add.at(whole, roots, pieces)
    rows = np.column_stack([pieces[:, 0], whole[roots, 1], whole[roots, 2:] / whole[roots, 1:2]])
    marks = np.searchsorted(joined, first_piece)
    return {tile: rows[marks[tile] : marks[tile + 1]] for tile in totals}


@kernel
def _totals(labels: np.ndarray, pieces: np.ndarray, pixels: np.ndarray, count: int) -> np.ndarray:
    totals = np.zeros((count, 2 + len(pixels)))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            piece = pieces[labels[y, x]] - 1
            if piece >= 0:
                totals[piece, 0] = y * labels.shape[1] + x
                totals[piece, 1] += 1
                for band in range(len(pixels)):
                    totals[piece, 2 + band] += pixels[band, y, x]
    return totals
