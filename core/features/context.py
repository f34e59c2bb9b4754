"""Context features: the colour and structure in and around each zone, at several scales.

One leaf-sized segment shows too little to tell a species. So each measure is averaged over the zone itself,
over what is near it (about 5 pixels) and over a wide surround (about 16). A zone's difference from its
neighbours is the difference between these.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..imagery.image import Image
from ..runner import MEGABYTE
from ..table import Table
from ..task_context import checkpoint
from ..zones.runs import Runs
from ..zones.summary import Measure, Records
from .filters import COARSEST_LEVEL, Field, aligned
from .statistics import Moments
from .structure import MEASURES, structure

# The blur before derivatives are taken, in pixels.
SIGMAS = (0, 1, 2, 4, 8)
# How far all filters reach together, and how far those do that follow the blur at each level.
HALO = 128
HALO_AT_LEVEL = (72, 80, 80, 96)


def context_measures(colour: Image, height: Image | None = None) -> list[Measure]:
    """`colour` comes from `colour_image`."""
    measures: list[Measure] = [Moments(colour, ("mean", "std")), Context(colour)]
    return [*measures, Moments(height, ("mean", "std")), Surround(height)] if height else measures


def _reaches(level: int) -> list[str]:
    return ["", *(["_near"] if level < COARSEST_LEVEL - 1 else []), "_wide"]


def _pooled(field: Field) -> Iterator[Field]:
    """The field at each of its `_reaches`."""
    yield field
    while field.level < COARSEST_LEVEL:
        field = field.halved(1)
        if field.level == COARSEST_LEVEL - 1:
            yield field.blurred(1)
    yield field.blurred(2)


def _means(totals: np.ndarray, blocks: Sequence[Sequence[str]]) -> Table:
    """Each block of sums ends with its weight."""
    sums, start = np.ascontiguousarray(totals.T), 0
    columns: dict[str, np.ndarray] = {}
    for names in blocks:
        weight = sums[start + len(names)]
        means = sums[start : start + len(names)] / np.where(weight > 0, weight, np.nan)
        columns |= {f"{name}_mean": mean for name, mean in zip(names, means.astype(np.float32))}
        start += len(names) + 1
    return Table(columns)


@dataclass(frozen=True)
class Surround:
    """The mean of each band near a zone, and in its wide surround."""

    image: Image

    @property
    def tile_bytes(self) -> int:
        return 8 * MEGABYTE * len(self.image.bands)

    def collect(self, runs: Runs) -> Records:
        window = aligned(runs.window, HALO_AT_LEVEL[0])
        field = Field.of(self.image.read(window), window)
        return Records.one_each(np.hstack(self.sums(field, runs, _valid(field, runs))))

    def sums(self, field: Field, runs: Runs, valid: np.ndarray) -> list[np.ndarray]:
        return [pooled.sums(runs, valid) for pooled in list(_pooled(field))[1:]]

    @property
    def blocks(self) -> list[list[str]]:
        return [[name + reach for name in self.image.band_names] for reach in _reaches(0)[1:]]

    def finish(self, records: Records) -> Table:
        return _means(records.totals(), self.blocks)


def _valid(field: Field, runs: Runs) -> np.ndarray:
    return np.ascontiguousarray(field.weighted[(*runs.window.slices(field.window), -1)])


@dataclass(frozen=True)
class Context:
    colour: Image

    @property
    def tile_bytes(self) -> int:
        return (130 + 10 * len(self.colour.bands)) * MEGABYTE

    def collect(self, runs: Runs) -> Records:
        window, inner = aligned(runs.window, HALO), aligned(runs.window, HALO_AT_LEVEL[0])
        colour = self.colour.read(window)
        field = Field.of(colour[(..., *inner.slices(window))], inner)
        valid = _valid(field, runs)
        sums = Surround(self.colour).sums(field, runs, valid)
        # The root of brightness, which keeps both glints and deep shade from ruling the derivatives.
        field = Field.of(np.stack([np.exp(colour[0] / 2), colour[1]]), window)
        for sigma in SIGMAS:
            checkpoint()
            field = field if sigma == 0 else field.blurred(1) if sigma == 1 else field.halved(3**0.5)
            needed = field.cut(aligned(runs.window, HALO_AT_LEVEL[field.level]))
            sums += [pooled.sums(runs, valid) for pooled in _pooled(structure(needed))]
        return Records.one_each(np.hstack(sums))

    def finish(self, records: Records) -> Table:
        blocks = [
            [f"{channel}_{measure}{sigma}{reach}" for channel in ("brightness", "greenness") for measure in MEASURES]
            for sigma in SIGMAS
            for reach in _reaches(max(sigma.bit_length() - 1, 0))
        ]
        return _means(records.totals(), [*Surround(self.colour).blocks, *blocks])
