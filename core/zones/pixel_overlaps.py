"""How many pixels each segment shares with each polygon."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..runner import Runner
from .overlaps import Overlaps
from .polygons import Polygons
from .rasterising import in_pixels, runs_in
from .runs import Part, Zones, starts_of


def pixel_overlaps(segments: Zones, polygons: Polygons, runner: Runner) -> tuple[Overlaps, np.ndarray]:
    """Also returns the pixels of each segment."""
    tiles, task = segments.tiles(), partial(_in_tile, in_pixels(polygons, segments.grid))
    keys, counts, sizes = [np.empty(0, np.int64)], [np.empty(0)], np.zeros(segments.count)
    for ids, pixels, pairs, shared in runner.map(task, map(segments.part, tiles), len(tiles)):
        np.add.at(sizes, ids, pixels)
        keys.append(pairs)
        counts.append(shared)
    pairs, places = np.unique(np.concatenate(keys), return_inverse=True)
    return Overlaps(*np.divmod(pairs, len(polygons)), np.bincount(places, np.concatenate(counts))), sizes


def _in_tile(polygons: Polygons, part: Part) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    runs = part.runs()
    pieces = runs.paint(np.arange(1, len(runs.ids) + 1))
    sizes = np.bincount(pieces.ravel(), minlength=len(runs.ids) + 1)[1:]
    drawn = runs_in(polygons, runs.window)
    rows, lefts, rights = drawn.spans.T.astype(np.int64)
    lengths = rights - lefts
    places = np.repeat(rows * runs.window.width + lefts - starts_of(lengths)[:-1], lengths) + np.arange(lengths.sum())
    found, owners = pieces.ravel()[places], np.repeat(np.repeat(drawn.ids, np.diff(drawn.starts)), lengths)
    pairs, shared = np.unique(runs.ids[found[found > 0] - 1] * len(polygons) + owners[found > 0], return_counts=True)
    return runs.ids, sizes, pairs, shared
