"""Zonal statistics of all bands in one pass. Invalid pixels are left out, and variances divide by n − 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError, listed
from ..imagery.image import Image
from ..kernels import kernel
from ..runner import Runner
from ..table import Table
from ..tiles import TILE_SIZE
from ..zones.rasterising import PolygonZones
from ..zones.runs import Runs
from ..zones.summary import Records, measure_zones
from .catalogue import MOMENTS, Sums
from .colour import spectral_positions
from .medians import zonal_medians

COUNT, MEAN, SQUARES, LEAST, MOST = range(5)


def zonal_statistics(
    image: Image, statistics: Sequence[str], zones: PolygonZones, runner: Runner, with_brightness: bool = False
) -> Table:
    bright = _brightness_columns(image) if with_brightness else []
    needed = dict.fromkeys([*statistics, *["mean"] * with_brightness])
    others = tuple(statistic for statistic in needed if statistic != "median")
    summing, sorting = runner.split(bool(others), 2 * ("median" in statistics))
    table = measure_zones(zones, [Moments(image, others)], summing) if others else Table()
    if "median" in statistics:
        table = table | zonal_medians(zones, image, sorting)
    brightness = {"brightness_mean": np.mean([table[name] for name in bright], axis=0)} if bright else {}
    return Table({name: table[name] for name in statistic_columns(image, statistics)}) | brightness


def _brightness_columns(image: Image) -> list[str]:
    if "brightness" in map(str.casefold, image.band_names):
        raise SwardMapError(f"“{image.name}” has a band called brightness already. Turn BRIGHTNESS off.")
    if not (positions := spectral_positions(image)):
        raise SwardMapError(
            f"Brightness needs spectral bands, and those of “{image.name}” are {listed(image.band_names)}. "
            "Give their roles in BANDS, like red=3,green=2,blue=1, or turn BRIGHTNESS off."
        )
    return statistic_columns(image.select(positions), ["mean"])


def statistic_columns(image: Image, statistics: Sequence[str]) -> list[str]:
    return [f"{band}_{statistic}" for band in image.band_names for statistic in statistics]


@dataclass(frozen=True)
class Moments:
    image: Image
    statistics: tuple[str, ...]

    @property
    def tile_bytes(self) -> int:
        return 16 * len(self.image.bands) * TILE_SIZE**2

    def collect(self, runs: Runs) -> Records:
        return Records.one_each(_moments(runs.starts, runs.spans, self.image.read(runs.window)))

    def finish(self, records: Records) -> Table:
        count, mean, squares, least, most = _pool(records.starts, records.values)
        missing = np.where(count > 0, 0, np.nan)
        variance = squares / np.where(count > 1, count - 1, np.nan)
        with np.errstate(invalid="ignore", divide="ignore"):
            sums = Sums(count.astype(np.int64), mean + missing, variance, least + missing, most + missing)
            values = {statistic: MOMENTS[statistic](sums) for statistic in self.statistics}
        columns = (values[statistic][band] for band in range(len(count)) for statistic in self.statistics)
        return Table(dict(zip(statistic_columns(self.image, self.statistics), columns)))


@kernel
def _moments(starts: np.ndarray, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    moments = np.empty((len(starts) - 1, len(values), 5))
    for zone in range(len(moments)):
        for band in range(len(values)):
            # Sums are taken from the first value, so that a small spread on a large value keeps its digits.
            count, first, total, squares, least, most = 0, 0.0, 0.0, 0.0, np.inf, -np.inf
            for span in range(starts[zone], starts[zone + 1]):
                for x in range(spans[span, 1], spans[span, 2]):
                    value = np.float64(values[band, spans[span, 0], x])
                    if not np.isnan(value):
                        first = first if count else value
                        count, total, squares = (
                            count + 1,
                            total + (value - first),
                            squares + (value - first) ** 2,
                        )
                        least, most = min(least, value), max(most, value)
            shift = total / max(count, 1)
            found = moments[zone, band]
            found[COUNT], found[MEAN], found[SQUARES] = (
                count,
                first + shift,
                max(squares - shift * total, 0.0),
            )
            found[LEAST], found[MOST] = least, most
    return moments


@kernel
def _pool(starts: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Combine the parts of each zone (Chan, Golub and LeVeque), as (moment, band, zone)."""
    pooled = np.empty((5, parts.shape[1], len(starts) - 1))
    for zone in range(len(starts) - 1):
        for band in range(parts.shape[1]):
            count, mean, squares, least, most = 0.0, 0.0, 0.0, np.inf, -np.inf
            for row in range(starts[zone], starts[zone + 1]):
                part = parts[row, band]
                share, apart = part[COUNT] / max(count + part[COUNT], 1), part[MEAN] - mean
                squares += part[SQUARES] + apart * apart * count * share
                count, mean = count + part[COUNT], mean + apart * share
                least, most = min(least, part[LEAST]), max(most, part[MOST])
            for moment, value in enumerate((count, mean, squares, least, most)):
                pooled[moment, band, zone] = value
    return pooled
