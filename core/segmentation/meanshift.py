"""The built-in mean-shift segmenter: OTB's `LargeScaleMeanShift`, tile by tile and aware of nodata.

The first pass smooths, which is most of the work, and keeps only which neighbours are linked. The second
merges small regions in each tile with a halo, so no pixel is smoothed twice for the halo's sake.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import SwardMapError
from ..imagery.image import Image
from ..runner import Runner
from ..scratch import Arrays, TileStore
from ..tiles import TILE_SIZE
from ..zones.segments import Segments, components, diced, keep_core
from .merging import merge_small
from .smoothing import link, smooth
from .wide_regions import regions_on_border, unite_regions

MOST_BANDS = 64


@dataclass(frozen=True)
class MeanShift:
    spatial_radius: int
    range_radius: float
    min_size: int
    # The side of the squares that larger segments are cut into, or 0 to leave them whole.
    dice: int = 0


@dataclass(frozen=True)
class Linked:
    """What the first pass leaves. It serves any minimum size."""

    links: TileStore
    # For each tile with a valid pixel, its regions that cross a seam, as `unite_regions` gives them.
    wide: dict[int, np.ndarray]


def derive_range_radius(image: Image) -> float:
    """A tenth of the typical distance from the mean colour.

    That is near the clover study's 10 on 8-bit RGB with HIS, and its 0.01 on reflectance.
    """
    sample = image.sample().astype(np.float64)
    low, high = np.percentile(sample, [0.5, 99.5], axis=1, keepdims=True)
    spread = np.sqrt(np.clip(sample, low, high).var(axis=1).sum())
    return float(f"{spread / 10:.3g}") or 1.0


def segment(image: Image, settings: MeanShift, runner: Runner) -> Segments:
    linking, merging = runner.split(2, 1)
    linked = link_pixels(image, settings.spatial_radius, settings.range_radius, linking)
    return merge_regions(image, linked, settings, merging)


def link_pixels(image: Image, spatial_radius: int, range_radius: float, runner: Runner) -> Linked:
    if len(image.bands) > MOST_BANDS:
        raise SwardMapError(
            f"“{image.name}” has {len(image.bands)} bands, and mean shift takes at most {MOST_BANDS}. "
            "Keep the most telling ones with GDAL's “Rearrange bands”."
        )
    links = TileStore.new("links", image.grid.lattice, runner)
    task = partial(_link_tile, image, spatial_radius, range_radius)
    task_bytes = 16 * (len(image.bands) + 2) * (TILE_SIZE + 10 * spatial_radius) ** 2
    wide = unite_regions(links.fill(task, dict.fromkeys(image.tiles(), ()), task_bytes, runner), links.lattice)
    if not wide:
        raise nothing_to_segment(image)
    return Linked(links, wide)


def nothing_to_segment(image: Image) -> SwardMapError:
    return SwardMapError(f"“{image.name}” has no valid pixel to segment. Check its nodata value and the mask.")


def merge_regions(image: Image, linked: Linked, settings: MeanShift, runner: Runner) -> Segments:
    pieces = TileStore.new("segments", linked.links.lattice, runner)
    # A choice of neighbour sways later choices a few segments away.
    halo = min(int(6 * np.sqrt(settings.min_size)) + 12, TILE_SIZE)
    task = partial(_merge_tile, image, linked.links, settings, halo)
    task_bytes = (16 * len(image.bands) + 64) * (TILE_SIZE + 2 * halo) ** 2
    tiles = {tile: (wide,) for tile, wide in linked.wide.items()}
    return Segments(image.grid, pieces, pieces.fill(task, tiles, task_bytes, runner))


def _link_tile(image: Image, spatial_radius: int, range_radius: float, tile: int) -> Arrays:
    core = image.grid.lattice[tile]
    window = core._replace(x=core.x - 1, y=core.y - 1, width=core.width + 1, height=core.height + 1)
    smoothed = smooth(image, window, spatial_radius, range_radius)
    if smoothed is None:
        return None
    bits = link(smoothed.modes, spatial_radius, range_radius)
    return {"pixels": bits, **regions_on_border(bits, smoothed.pixels[:, 1:, 1:])} if bits.any() else None


def _merge_tile(image: Image, links: TileStore, settings: MeanShift, halo: int, tile: int, wide: np.ndarray) -> Arrays:
    core = links.lattice[tile]
    inner = core.grown(halo).within(image.grid.extent)
    window = inner.grown(1)
    labels, count = components(np.pad(links.read(inner, np.uint8, tile), 1))
    rows, columns = np.divmod(wide[:, 0].astype(int), core.width)
    by_label = np.column_stack([labels[core.slices(window)][rows, columns], wide[:, 1:]])
    pixels = np.ascontiguousarray(image.read(window))
    merge_small(labels, count, pixels, (0,) * len(image.bands), settings.min_size, np.ascontiguousarray(by_label))
    return keep_core(core, diced(labels, window, settings.dice), window)
