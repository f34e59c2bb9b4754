"""Writing a value for each zone into a raster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from ..imagery.bands import Band
from ..imagery.classmap import class_map_layout
from ..imagery.writing import Layout, write_tiles
from ..runner import Runner
from ..tiles import Window
from .runs import Part, Zones


def write_labels(path: Path, zones: Zones, runner: Runner) -> None:
    """Zone ids counted from 1, and 0 where there is none."""
    layout = Layout([Band("segment_id")], np.uint32, 0, categorical=True)
    write_zone_values(path, zones, lambda ids: ids + 1, layout, runner)


def write_classes(
    path: Path,
    zones: Zones,
    codes: np.ndarray,
    classes: Sequence[str],
    runner: Runner,
) -> None:
    """A class map. `codes` has each zone's place in `classes`, or −1."""
    write_zone_values(path, zones, lambda ids: codes[ids] + 1, class_map_layout(classes), runner)


def write_zone_values(
    path: Path, zones: Zones, values_of: Callable[[np.ndarray], np.ndarray], layout: Layout, runner: Runner
) -> None:
    tiles = zones.tiles()
    parts: Iterator[tuple[Part, np.ndarray]] = (
        (part, values_of(part.ids).astype(layout.dtype)) for part in map(zones.part, tiles)
    )
    write_tiles(path, zones.grid, layout, runner.map(partial(_paint, layout.nodata), parts, len(tiles)), runner)


def _paint(nodata: float | None, item: tuple[Part, np.ndarray]) -> tuple[Window, np.ndarray]:
    part, values = item
    runs = part.runs()
    return runs.window, runs.paint(values, nodata or 0)
