"""Suggesting scales for multiresolution segmentation from local variance, as ESP2 does (Drăguţ et al. 2014)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..features.statistics import Moments
from ..imagery.aligning import align
from ..imagery.image import Image, valid_pixels
from ..imagery.pictures import as_png, in_colour, with_outlines
from ..runner import Runner
from ..segmentation.meanshift import nothing_to_segment
from ..segmentation.multiresolution import Multiresolution, segment
from ..spread import spread_order
from ..task_context import checkpoint
from ..tiles import TILE_SIZE, Lattice, Window
from ..zones.segments import Segments
from ..zones.summary import stream_zones

FEWEST_SCALES, MOST_SCALES, MOST_PEAKS = 3, 100, 5
# A larger image is sampled, because each scale is a whole segmentation.
MOST_BLOCKS, BLOCK_TILES = 6, 2
PICTURE_SIDE = 240


def scales_between(first: float, last: float, step: float) -> list[float]:
    count = max(int(np.floor((last - first) / step + 1e-9)) + 1, 0)
    if not FEWEST_SCALES <= count <= MOST_SCALES:
        raise SwardMapError(
            f"From {first:g} to {last:g} in steps of {step:g} there are {count} scales. Choose MIN_SCALE, MAX_SCALE "
            f"and STEP so that there are {FEWEST_SCALES} to {MOST_SCALES}."
        )
    return [round(first + level * step, 9) for level in range(count)]


def rates_of_change(variances: np.ndarray) -> np.ndarray:
    """In per cent of the level before. NaN where there is none, or it has no variance."""
    return np.append(np.nan, 100 * np.diff(variances) / np.where(variances[:-1] > 0, variances[:-1], np.nan))


def automatic_level(variances: np.ndarray) -> int | None:
    """The last level before the local variance first fails to rise. At 0 it has not begun to."""
    stops = np.flatnonzero(rates_of_change(variances) <= 0)
    return int(stops[0]) - 1 if len(stops) else None


def peak_levels(rates: np.ndarray) -> list[int]:
    """Those that stand out most from their two neighbours come first."""
    before, rate, after = rates[:-2], rates[1:-1], rates[2:]
    peaks = np.flatnonzero((rate > before) & (rate >= after) & (rate > 0))
    return list((peaks[np.argsort((before + after - 2 * rate)[peaks], kind="stable")] + 1).tolist())[:MOST_PEAKS]


def estimate_scale(image: Image, settings: Multiresolution, scales: Sequence[float], runner: Runner) -> dict[str, Any]:
    blocks = _blocks(image)
    window = _pictured(blocks[0])
    # For each scale: the segments, their pixels, and the sum of their standard deviations.
    totals, outlines = np.zeros((len(scales), 3)), []
    for level, of_scale in enumerate(runner.split(*[1] * len(scales))):
        for block, step in zip(blocks, of_scale.split(*[1] * len(blocks))):
            segmenting, measuring = step.split(8, 1)
            segments = segment(block, replace(settings, scale=scales[level]), segmenting)
            totals[level] += _totals(block.select(np.flatnonzero(settings.weights).tolist()), segments, measuring)
            if block is blocks[0]:
                outlines.append(segments.labels(window))
    counts, sizes, variances = totals[:, 0], totals[:, 1] / totals[:, 0], totals[:, 2] / totals[:, 0]
    rates, automatic = rates_of_change(variances), automatic_level(variances)
    peaks, colours = peak_levels(rates), in_colour(blocks[0], window)
    suggested = peaks if automatic is None else [automatic, *peaks]
    return {
        "scale": scales[suggested[0]] if suggested else None,
        "automatic_scale": None if automatic is None else scales[automatic],
        "peak_scales": sorted(scales[level] for level in peaks),
        **{"shape": settings.shape, "compactness": settings.compactness},
        "weights": dict(zip(image.band_names, settings.weights)),
        "sampled_blocks": 0 if blocks[0] is image else len(blocks),
        **{"scales": scales, "segments": counts.astype(np.int64), "mean_size": sizes},
        **{"local_variance": variances, "rate_of_change": rates},
        "pictures": [
            {"scale": scales[level], "picture": as_png(with_outlines(colours, outlines[level], 2))}
            for level in sorted(set(suggested))
        ],
    }


def _blocks(image: Image) -> list[Image]:
    """The image itself, or squares from all over it."""
    if len(image.tiles()) <= MOST_BLOCKS * BLOCK_TILES**2:
        return [image]
    lattice = Lattice(image.grid.width, image.grid.height, *[BLOCK_TILES * TILE_SIZE] * 2)
    places = sorted({lattice.touching(image.grid.lattice[tile])[0] for tile in image.tiles()})
    windows = (lattice[places[place]] for place in spread_order(len(places)))
    found = list(islice((window for window in windows if _valid(image, window).any()), MOST_BLOCKS))
    if not found:
        raise nothing_to_segment(image)
    return [align(image, image.grid.cut(window)) for window in found]


def _valid(image: Image, window: Window) -> np.ndarray:
    checkpoint()
    return valid_pixels(image.read(window))


def _pictured(image: Image) -> Window:
    """Around the middle of the valid pixels of the fullest tile."""
    tile = max((image.grid.lattice[tile] for tile in image.tiles()), key=lambda tile: int(_valid(image, tile).sum()))
    rows, columns = np.nonzero(_valid(image, tile))
    if not len(rows):
        raise nothing_to_segment(image)
    y = int(rows[len(rows) // 2])
    x = int(np.sort(columns[rows == y])[(rows == y).sum() // 2])
    return Window(tile.x + x, tile.y + y, 0, 0).grown(PICTURE_SIDE // 2).within(image.grid.extent)


def _totals(image: Image, segments: Segments, runner: Runner) -> np.ndarray:
    totals = np.zeros(3)
    for _, table in stream_zones(segments, [Moments(image, ("count", "variance"))], runner):
        sizes, variances = (
            np.array([table[f"{band}_{name}"] for band in image.band_names]) for name in ("count", "variance")
        )
        # Of the population, as in the criterion, so a single pixel has 0.
        deviations = np.sqrt(np.nan_to_num(variances) * (sizes - 1) / sizes)
        totals += sizes.shape[1], sizes[0].sum(), deviations.mean(axis=0).sum()
    return totals
