"""Multiresolution segmentation (Baatz and Schäpe 2000), tile by tile and aware of nodata.

A tile merges all that it can be sure of. Its pixels on a seam stay single, and a region whose best fit is
undecided waits. The sweep then finishes those. So every merge is a mutual best fit in the whole image, however
large the segments are, which no halo could promise.
"""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..imagery.image import Image, valid_pixels
from ..runner import Runner
from ..scratch import Arrays, TileStore
from ..tiles import TILE_SIZE, Lattice, Window
from ..zones.segments import Segments, diced, keep_core
from .best_fit import AT_SEAM, Criterion, merge_best_fits, pixel_graph
from .meanshift import MOST_BANDS, nothing_to_segment
from .sweep import IDS_PER_TILE, NO_SHELF, Graph, by_id, labels_path, merge_across_seams

# Regions that wait at the seams, for each pixel.
WAITING = 0.04


@dataclass(frozen=True)
class Multiresolution(Criterion):
    # As in mean shift.
    dice: int = 0


def scratch_bytes(image: Image, segments_per_pixel: float) -> float:
    """For each valid pixel: two label rasters, the tiles' graphs, and the segments again on shelves."""
    return 6 + (170 + 16 * len(image.bands)) * (WAITING + 2 * segments_per_pixel)


def segment(image: Image, settings: Multiresolution, runner: Runner) -> Segments:
    if len(image.bands) > MOST_BANDS:
        raise SwardMapError(
            f"“{image.name}” has {len(image.bands)} bands, and multiresolution segmentation takes at most "
            f"{MOST_BANDS}. Keep the most telling ones with GDAL's “Rearrange bands”."
        )
    merging, labelling = runner.split(8, 1)
    regions, folder = TileStore.new("regions", image.grid.lattice, runner), runner.scratch("sweep")
    task_bytes = (280 + 24 * len(image.bands)) * TILE_SIZE**2
    graphs = regions.fill(partial(_merge_tile, image, settings), dict.fromkeys(image.tiles(), ()), task_bytes, merging)
    occupied = merge_across_seams(graphs, settings, folder)
    if not occupied:
        raise nothing_to_segment(image)
    pieces, task = (
        TileStore.new("segments", regions.lattice, runner),
        partial(_label_tile, regions, folder, settings.dice),
    )
    task_bytes = 64 * (TILE_SIZE + 2 * settings.dice) ** 2
    segments = Segments(image.grid, pieces, pieces.fill(task, dict.fromkeys(occupied, ()), task_bytes, labelling))
    # The graphs are many times the size of the labels, and a run may segment again and again.
    for spent in [folder] if runner.can_resume else [folder, regions.folder]:
        shutil.rmtree(spent, ignore_errors=True)
    return segments


def _pixel_ids(lattice: Lattice, window: Window) -> np.ndarray:
    row, y = np.divmod(np.arange(window.y, window.bottom, dtype=np.int64), TILE_SIZE)
    column, x = np.divmod(np.arange(window.x, window.right, dtype=np.int64), TILE_SIZE)
    return np.add.outer(row * lattice.columns * IDS_PER_TILE + y * TILE_SIZE, column * IDS_PER_TILE + x)


def _merge_tile(image: Image, criterion: Criterion, tile: int) -> Arrays:
    core = image.grid.lattice[tile]
    values = image.read(core.grown(1))
    around = np.where(valid_pixels(values), _pixel_ids(image.grid.lattice, core.grown(1)), -1)
    ids = around[1:-1, 1:-1]
    valid = ids >= 0
    if not valid.any():
        return None
    last_tile, seams = np.full(core.shape, -1, np.int64), []
    sides: list[Any] = [np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]]
    for side, beyond in zip(sides, (around[0, 1:-1], around[-1, 1:-1], around[1:-1, 0], around[1:-1, -1])):
        last_tile[side] = np.maximum(last_tile[side], beyond // IDS_PER_TILE)
        # The later of two tiles brings the edges between them.
        seams.append(np.column_stack([beyond, ids[side], np.ones_like(beyond)])[(beyond >= 0) & (beyond < ids[side])])
    last_tile = last_tile[valid]
    frozen = AT_SEAM * (last_tile >= 0)
    merged = merge_best_fits(*pixel_graph(values[:, 1:-1, 1:-1], valid, core, criterion), frozen, criterion)
    count = len(merged.firsts)
    tags = np.column_stack([ids[valid][merged.firsts], last_tile[merged.firsts], np.full(count, NO_SHELF)])
    pixels = np.zeros(core.shape, np.min_scalar_type(count))
    pixels[valid] = merged.places + 1
    graph = Graph(tags, merged.regions, np.concatenate([by_id(merged.edges, tags), *seams]))
    return {"pixels": pixels, **graph._asdict()}


def _label_tile(regions: TileStore, folder: Path, dice: int, tile: int) -> Arrays:
    core = regions.lattice[tile]
    window = core.grown(1 + dice)
    labels = regions.read(window, np.int64, tile)
    for other in regions.lattice.touching(window):
        part = labels[window.within(regions.lattice[other]).slices(window)]
        if part.any():
            part[:] = np.load(labels_path(folder, other), allow_pickle=False)[part]
    if dice:
        # Dicing counts pixels by label, so it needs small labels.
        labels = diced(np.searchsorted(np.union1d(labels, [0]), labels), window, dice)
    return keep_core(core, labels, window)
