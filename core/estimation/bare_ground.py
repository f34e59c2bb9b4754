"""Canopy height whose zero comes from patches of bare soil.

Each patch counts once, with its median, so that neither a large patch nor a weed in one decides the level.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import SwardMapError
from ..features.medians import zonal_medians
from ..imagery.bands import Band
from ..imagery.height import above, lowered
from ..imagery.image import Image
from ..imagery.terrain import in_a_line, merge_repeats, triangulated
from ..runner import Runner
from ..tiles import Window
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones, require_on


def levelled(height: Image, patches: Polygons, label: str, runner: Runner) -> Image:
    """Heights over a terrain model, shifted so that the patches lie at zero."""
    _, offsets = _patch_levels(height, patches, label, runner)
    offset = float(np.median(offsets))
    runner.info(
        f"On {len(offsets)} bare patches the surface is {offset:+.3f} m from the terrain model "
        f"({offsets.min():+.3f} to {offsets.max():+.3f} m). That offset is taken off."
    )
    return lowered(height, offset)


def above_patches(surface: Image, patches: Polygons, label: str, runner: Runner) -> Image:
    """Heights over a ground that is estimated from the patches alone."""
    measuring, covering = runner.split(1, 2)
    pixels, levels = merge_repeats(*_patch_levels(surface, patches, label, measuring), surface.grid, runner)
    if in_a_line(pixels, surface.grid):
        level = float(np.median(levels))
        runner.warn(
            f"The ground is taken to be flat, at {level:.3f} m, so any slope will show as canopy. To follow it, give "
            "three or more bare patches that are not in a line."
        )
        return lowered(surface, level)
    runner.info(f"The ground is {'a plane' if len(levels) == 3 else 'a TIN'} through {len(levels)} bare patches.")
    return above(surface, triangulated(pixels, levels, surface, covering)[0])


def _patch_levels(image: Image, patches: Polygons, label: str, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """For each patch with a valid pixel: the middle of those pixels, and their median."""
    require_on(image, patches, label)
    # Each part of a multipart patch is a place of its own.
    parts = replace(patches, first_ring=np.append(np.flatnonzero(~patches.is_hole), len(patches.is_hole)))
    bands = tuple(Band(name, None) for name in ("column", "row", "level"))
    located = replace(image, bands=bands, source=_Located(image))
    columns, rows, levels = zonal_medians(PolygonZones(parts, image.grid), located, runner).values()
    found = ~np.isnan(levels)
    if not found.any():
        raise SwardMapError(f"No patch of {label} holds a valid height. Draw them where the rasters have data.")
    if not found.all():
        runner.warn(f"{int((~found).sum())} of the {len(found)} bare patches hold no valid height, and are skipped.")
    return np.column_stack([columns, rows])[found], levels[found]


@dataclass(frozen=True)
class _Located:
    """Each valid pixel's column, row and value."""

    image: Image

    def read(self, window: Window) -> np.ndarray:
        values = self.image.read(window)[0]
        rows, columns = np.mgrid[window.y : window.bottom, window.x : window.right] + 0.5
        return np.where(np.isnan(values), np.nan, [columns, rows, values]).astype(np.float32)
