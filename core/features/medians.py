"""Zonal medians. Small zones keep their values, and large ones are counted twice, so memory never follows area."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..imagery.image import Image
from ..kernels import kernel
from ..runner import MEGABYTE, Runner
from ..table import Table
from ..tiles import TILE_SIZE
from ..zones.chosen import ChosenZones
from ..zones.rasterising import PolygonZones
from ..zones.runs import Part, Runs
from ..zones.summary import Records, measure_zones

# In a zone's bounding box, over all bands.
MOST_VALUES_KEPT = 2**19
HALF = 2**16


def zonal_medians(zones: PolygonZones, image: Image, runner: Runner) -> Table:
    sizes = np.nan_to_num(np.prod(zones.pixels.bounds[:, 2:] - zones.pixels.bounds[:, :2], axis=1))
    is_large = sizes * len(image.bands) > MOST_VALUES_KEPT
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    keeping, *counting = runner.split(sizes[small].sum() + 1, *sizes[large])
    medians = np.full((zones.count, len(image.bands)), np.nan)
    if len(small):
        medians[small] = measure_zones(ChosenZones(zones, small), [KeptValues(image)], keeping)["medians"]
    for zone, step in zip(large.tolist(), counting):
        medians[zone] = _by_counting(zones.only(zone), image, step)
    return Table({f"{name}_median": column for name, column in zip(image.band_names, medians.T)})


@dataclass(frozen=True)
class KeptValues:
    """Gives the column `medians`, as (zone, band). For small zones."""

    image: Image

    @property
    def tile_bytes(self) -> int:
        return 24 * len(self.image.bands) * TILE_SIZE**2

    def collect(self, runs: Runs) -> Records:
        return Records(*_gather(runs.starts, runs.spans, self.image.read(runs.window)))

    def finish(self, records: Records) -> Table:
        sizes = np.diff(records.starts)
        medians = np.full((len(sizes), len(self.image.bands)), np.nan)
        # Zones of one size, as a grid's are, sort in one call.
        for size in np.unique(sizes[sizes > 0]):
            zones = np.flatnonzero(sizes == size)
            ordered = sliding_window_view(records.values, size, axis=0)[records.starts[zones]]
            ordered.sort()
            # NaN sorts last.
            counts = (ordered == ordered).sum(axis=2, keepdims=True)
            middles = np.take_along_axis(ordered, np.concatenate([(counts - 1) // 2, counts // 2], axis=2), axis=2)
            medians[zones] = middles.mean(axis=2, dtype=float)
        return Table({"medians": medians})


def _by_counting(zone: PolygonZones, image: Image, runner: Runner) -> np.ndarray:
    """Find the upper 16 bits of the two middle values, and then their lower 16 bits."""
    tiles, bands = zone.tiles(), len(image.bands)

    def cumulative(within: np.ndarray | None, step: Runner) -> np.ndarray:
        counts = step.map_tiles(
            partial(_count_bits, image, within), map(zone.part, tiles), len(tiles), 8 * bands * MEGABYTE
        )
        return np.asarray(np.cumsum(sum(counts, np.zeros((bands, 1, 1), np.int64)), axis=2))

    first, second = runner.split(1, 1)
    upper_counts = cumulative(None, first)[:, 0]
    totals = upper_counts[:, -1:]
    ranks = np.hstack([(totals - 1) // 2, totals // 2])
    upper = (upper_counts[:, None] > ranks[..., None]).argmax(axis=2)
    ranks -= np.where(upper > 0, np.take_along_axis(upper_counts, upper - 1, axis=1), 0)
    keys = (upper * HALF + (cumulative(upper, second) > ranks[..., None]).argmax(axis=2)).astype(np.uint32)
    middles = np.where(keys >> 31, keys ^ np.uint32(2**31), ~keys).view(np.float32)
    return np.where(totals > 0, middles, np.nan).astype(np.float64).mean(axis=1)


def _count_bits(image: Image, within: np.ndarray | None, part: Part) -> np.ndarray:
    runs, counts = part.runs().tightened(), []
    for band, values in enumerate(_gather(runs.starts, runs.spans, image.read(runs.window))[1].T):
        bits = values[~np.isnan(values)].view(np.uint32)
        # Whole numbers that sort as the floats do.
        keys = np.where(bits >> 31, ~bits, bits | np.uint32(2**31))
        groups = [keys >> 16] if within is None else [keys[keys >> 16 == upper] % HALF for upper in within[band]]
        counts.append([np.bincount(group, minlength=HALF) for group in groups])
    return np.array(counts, np.int32)


@kernel
def _gather(starts: np.ndarray, spans: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = 0
    for span in range(len(spans)):
        count += spans[span, 2] - spans[span, 1]
    gathered, first_pixel = np.empty((count, len(values)), np.float32), np.zeros(len(starts), np.int64)
    count = 0
    for zone in range(len(starts) - 1):
        for span in range(starts[zone], starts[zone + 1]):
            for x in range(spans[span, 1], spans[span, 2]):
                for band in range(len(values)):
                    gathered[count, band] = values[band, spans[span, 0], x]
                count += 1
        first_pixel[zone + 1] = count
    return first_pixel, gathered
