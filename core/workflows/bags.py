"""Drawing segments from plots that have one figure each, for the pooled learner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError
from ..features.colour import greenness_of
from ..features.statistics import Moments
from ..recipes.scene import Scene
from ..runner import Runner
from ..zones.chosen import ChosenZones
from ..zones.pixel_overlaps import pixel_overlaps
from ..zones.polygons import Polygons
from ..zones.summary import measure_zones

SEGMENTS_IN_ALL = 30_000
BAG_SIZES = (60, 400)


@dataclass(frozen=True)
class Drawn:
    # The plots that had something to draw from.
    plots: np.ndarray
    names: list[str]
    # As (plot, segment, feature).
    features: np.ndarray
    # How each plot's mean changes under other conditions, as (plot, condition, feature).
    shifts: np.ndarray


def draw_bags(scenes: Sequence[Scene], plots: Polygons, on_flight: np.ndarray, runner: Runner) -> Drawn:
    """From each plot's plants, in proportion to their area."""
    size = int(np.clip(SEGMENTS_IN_ALL // on_flight.sum(), *BAG_SIZES))
    flights = np.flatnonzero(on_flight.any(axis=1)).tolist()
    steps = zip(flights, runner.split(*[1] * len(flights)))
    found = (_draw(scenes[flight], plots, np.flatnonzero(on_flight[flight]), size, step) for flight, step in steps)
    parts = [part for part in found if part is not None]
    if not parts:
        raise SwardMapError("No plot shows any green plant. Check the band roles in BANDS.")
    numbers, features, shifts = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("plots", "features", "shifts")
    )
    return Drawn(numbers, parts[0].names, features, shifts)


def _draw(scene: Scene, plots: Polygons, numbers: np.ndarray, size: int, runner: Runner) -> Drawn | None:
    scenes, plots = [scene, *scene.variants()], plots.take(numbers)
    segmenting, overlapping, greening, *measuring = runner.split(1, 0.1, 0.2, *[1] * len(scenes))
    segments = scene.segment(plots, segmenting)
    shared, _ = pixel_overlaps(segments, plots, overlapping)
    greenness = measure_zones(segments, [Moments(scene.colour.select([1]), ("mean",))], greening)["greenness_mean"]
    rows = np.flatnonzero(greenness[shared.first] > greenness_of(scene.spectral).plant_threshold)
    rows = rows[np.argsort(shared.second[rows], kind="stable")]
    if not len(rows):
        return None
    # Evenly spaced points on the plots' areas laid end to end.
    areas, ends = np.bincount(shared.second[rows], shared.area[rows]), np.cumsum(shared.area[rows])
    used = np.flatnonzero(areas)
    points = (np.cumsum(areas) - areas)[used, None] + areas[used, None] * (np.arange(size) + 0.5) / size
    ids, places = np.unique(shared.first[rows[np.searchsorted(ends, points.ravel())]], return_inverse=True)
    zones, places = ChosenZones(segments, ids), places.reshape(-1, size)
    table = measure_zones(zones, scene.measures(), measuring[0])
    plain, shifts = table.matrix(list(table)), []
    for variant, step in zip(scenes[1:], measuring[1:]):
        change = np.nan_to_num(measure_zones(zones, variant.measures(), step).matrix(list(table)) - plain)
        shifts.append(change[places].mean(axis=1))
    return Drawn(numbers[used], list(table), plain[places], np.stack(shifts, axis=1))
