"""Texture of zones: one co-occurrence matrix for each zone and band.

A record is a key and an amount. The key holds the band, and a cell of the matrix or, after the cells, a sum.

- A zone that lies in one tile leaves only its sums.
- A part of a larger zone leaves its cells, with their counts.
- A tile does not know whether a pixel beyond its edge is in the zone. So such a pair is left with its place,
  as a negative amount. If another part left it too, both pixels are inside.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..imagery.image import Image
from ..kernels import inlined, kernel
from ..runner import MEGABYTE
from ..table import Table
from ..zones.runs import WHOLE, Runs
from ..zones.summary import Records
from .columns import OBJECT_TEXTURES, texture_names
from .cooccurrence import PAIR_SUMS, SUMS, cell_of, cell_terms, measures, pair_terms, steps_of
from .grey_levels import GreyLevels


@dataclass(frozen=True)
class ObjectTexture:
    image: Image
    # One for each band, all with the same count.
    levels: tuple[GreyLevels, ...]
    angles: tuple[int, ...]
    # Otherwise one pixel of a pair may lie in the ring around the zone.
    both_inside: bool

    @property
    def tile_bytes(self) -> int:
        return 16 * MEGABYTE * len(self.image.bands)

    def collect(self, runs: Runs) -> Records:
        window, count = runs.window.grown(1), self.levels[0].count
        grey = np.stack([levels.of(band) for levels, band in zip(self.levels, self.image.read(window))])
        zones = (runs.starts, runs.spans, runs.last_tile == WHOLE)
        place = (window.x, window.y, self.image.grid.width)
        pairing = (steps_of(self.angles), self.both_inside)
        starts, records = _collect(*zones, grey, place, *pairing, count, pair_terms(count))
        return Records(starts, records)

    def finish(self, records: Records) -> Table:
        count, keys = self.levels[0].count, records.values[:, 0].astype(np.int64)
        amounts = self._settled(records)
        found = _finish(records.starts, keys, amounts, len(self.levels), count, pair_terms(count))
        np.sqrt(found[:, 1], out=found[:, 1])
        names = [name for band in self.image.band_names for name in texture_names(band, OBJECT_TEXTURES)]
        return Table(dict(zip(names, found.reshape(len(names), -1))))

    def _settled(self, records: Records) -> np.ndarray:
        """The amounts, with 1 or 0 for the pairs across seams."""
        amounts = records.values[:, 1].copy()
        rows = np.flatnonzero(amounts < 0)
        pairs = np.vstack([records.values[rows].T, np.searchsorted(records.starts, rows, "right")])
        order = np.lexsort(pairs)
        repeated = np.zeros(len(rows), bool)
        repeated[1:] = ~np.diff(pairs[:, order]).any(axis=0)
        amounts[rows[order]] = repeated if self.both_inside else ~repeated
        return np.asarray(amounts)


@inlined
def _add_cell(sums: np.ndarray, cell: int, pairs: float, levels: int, terms: np.ndarray) -> None:
    for term in range(PAIR_SUMS):
        sums[term] += pairs * terms[cell, term]
    squares, logs = cell_terms(pairs, cell < levels)
    sums[PAIR_SUMS] += squares
    sums[PAIR_SUMS + 1] += logs


@kernel
def _room(starts: np.ndarray, spans: np.ndarray, whole: np.ndarray, most: int) -> int:
    """The most records of one band: a pixel is in eight pairs."""
    room = 0
    for zone in range(len(whole)):
        pixels = 0
        for span in range(starts[zone], starts[zone + 1]):
            pixels += spans[span, 2] - spans[span, 1]
        room += SUMS if whole[zone] else min(8 * pixels, most)
    return room


@kernel
def _collect(
    starts: np.ndarray,
    spans: np.ndarray,
    whole: np.ndarray,
    grey: np.ndarray,
    place: tuple[int, int, int],
    steps: np.ndarray,
    both_inside: bool,
    levels: int,
    terms: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`grey` has a border of one pixel. `place` is its corner in the image, and the image's width."""
    bands, height, width = grey.shape
    cells = levels * levels
    records = np.empty((bands * _room(starts, spans, whole, cells + 6 * (height + width)), 2))
    firsts, written = np.zeros(len(starts), np.int64), 0
    owners = np.full((height, width), -1, np.int32)
    counts, used, sums = np.zeros(cells, np.int32), np.empty(cells, np.int32), np.zeros(SUMS)
    for zone in range(len(whole)):
        # Painted only now, because zones may overlap.
        for span in range(starts[zone], starts[zone + 1]):
            for x in range(spans[span, 1] + 1, spans[span, 2] + 1):
                owners[spans[span, 0] + 1, x] = zone
        for band in range(bands):
            key, filled = band * (cells + SUMS), 0
            for span in range(starts[zone], starts[zone + 1]):
                y = spans[span, 0] + 1
                for look in range(2 * len(steps)):
                    direction, forwards = look // 2, look % 2 == 0
                    sign = 1 if forwards else -1
                    row, across = y + sign * steps[direction, 0], sign * steps[direction, 1]
                    for x in range(spans[span, 1] + 1, spans[span, 2] + 1):
                        column = x + across
                        if grey[band, y, x] < 0 or grey[band, row, column] < 0:
                            continue
                        cell = cell_of(grey[band, y, x], grey[band, row, column], levels)
                        if not whole[zone] and not (0 < row < height - 1 and 0 < column < width - 1):
                            start = (place[1] + (y if forwards else row)) * place[2]
                            start += place[0] + (x if forwards else column)
                            records[written, 0], records[written, 1] = key + cell, -1 - (4 * start + direction)
                            written += 1
                        # A pair inside the zone is met from both ends, and counted from one.
                        elif forwards if owners[row, column] == zone else not both_inside:
                            used[filled] = cell
                            filled += counts[cell] == 0
                            counts[cell] += 1
            sums[:] = 0
            for i in range(filled):
                if whole[zone]:
                    _add_cell(sums, used[i], counts[used[i]], levels, terms)
                else:
                    records[written, 0], records[written, 1] = key + used[i], counts[used[i]]
                    written += 1
                counts[used[i]] = 0
            for term in range(SUMS if whole[zone] else 0):
                records[written, 0], records[written, 1] = key + cells + term, sums[term]
                written += 1
        firsts[zone + 1] = written
    return firsts, records[:written].copy()


@kernel
def _finish(
    starts: np.ndarray, keys: np.ndarray, amounts: np.ndarray, bands: int, levels: int, terms: np.ndarray
) -> np.ndarray:
    """As (band, measure, zone), with the variance in place of its root."""
    cells = levels * levels
    found = np.empty((bands, SUMS, len(starts) - 1))
    totals, sums = np.zeros(bands * (cells + SUMS)), np.zeros((bands, SUMS))
    for zone in range(len(starts) - 1):
        for row in range(starts[zone], starts[zone + 1]):
            totals[keys[row]] += amounts[row]
        sums[:] = 0
        for row in range(starts[zone], starts[zone + 1]):
            band, cell = divmod(keys[row], cells + SUMS)
            if cell >= cells:
                sums[band, cell - cells] += totals[keys[row]]
            elif totals[keys[row]] > 0:
                _add_cell(sums[band], cell, totals[keys[row]], levels, terms)
            totals[keys[row]] = 0
        for band in range(bands):
            for measure, value in enumerate(measures(sums[band])):
                found[band, measure, zone] = value
    return found
