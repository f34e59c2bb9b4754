"""Drawing segments from plots that have one figure each, for the pooled learner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ..errors import SwardMapError
from ..features.colour import greenness_of
from ..features.statistics import Moments
from ..learning.estimator import Estimator, medians_of
from ..learning.pooled import Bags
from ..learning.predictors.base import Predictor
from ..recipes.scene import Scene
from ..runner import Runner
from ..spread import even_draw
from ..zones.chosen import ChosenZones
from ..zones.pixel_overlaps import pixel_overlaps
from ..zones.polygons import Polygons
from ..zones.runs import starts_of
from ..zones.segments import Segments
from ..zones.summary import stream_zones

SEGMENTS_IN_ALL = 30_000
BAG_SIZES = (60, 400)


@dataclass(frozen=True)
class Drawn:
    # The plots that had something to draw from.
    plots: np.ndarray
    names: list[str]
    bags: Bags

    def estimator(self, predictor: Predictor, outputs: Sequence[str]) -> Estimator:
        features = self.bags.features
        return Estimator(
            predictor, self.names, outputs, _medians(features), np.array([features.min(axis=0), features.max(axis=0)])
        )


def draw_plants(scenes: Sequence[Scene], plots: Polygons, on_flight: np.ndarray, runner: Runner) -> Drawn:
    size, draws = int(np.clip(SEGMENTS_IN_ALL // on_flight.sum(), *BAG_SIZES)), []
    flights = np.flatnonzero(on_flight.any(axis=1)).tolist()
    for flight, step in zip(flights, runner.split(*[1] * len(flights))):
        (segmenting, greening, drawing), scene = step.split(1, 0.2, 5), scenes[flight]
        numbers = np.flatnonzero(on_flight[flight])
        segments = scene.segment(plots.take(numbers), segmenting)
        is_plant = np.zeros(segments.count, bool)
        for ids, table in stream_zones(segments, [Moments(scene.colour.select([1]), ("mean",))], greening):
            is_plant[ids] = table["greenness_mean"] > greenness_of(scene.spectral).plant_threshold
        draws.append(draw_from(scene, segments, plots.take(numbers), numbers, size, drawing, is_plant))
    if not any(draws):
        raise SwardMapError("No plot shows any green plant. Check the band roles in BANDS.")
    return joined_draws(draws)


def draw_from(
    scene: Scene,
    segments: Segments,
    plots: Polygons,
    numbers: np.ndarray,
    size: int,
    runner: Runner,
    among: np.ndarray | None = None,
    varied: float = 1,
) -> Drawn | None:
    """At `size` points in each plot. A share `varied` of the plots is also measured under other conditions."""
    variants = scene.variants()
    overlapping, measuring, *varying = runner.split(0.1, 1, *[min(varied, 1)] * len(variants))
    shared, _ = pixel_overlaps(segments, plots, overlapping)
    rows = np.argsort(shared.second, kind="stable")
    rows = rows if among is None else rows[among[shared.first[rows]]]
    if not len(rows):
        return None
    # Evenly spaced points on the plots' areas laid end to end.
    areas, ends = np.bincount(shared.second[rows], shared.area[rows]), np.cumsum(shared.area[rows])
    used = np.flatnonzero(areas)
    points = (np.cumsum(areas) - areas)[used, None] + areas[used, None] * (np.arange(size) + 0.5) / size
    hit, hits = np.unique(np.searchsorted(ends, points.ravel()), return_counts=True)
    starts = starts_of(np.bincount(shared.second[rows[hit]])[used])
    ids, places = np.unique(shared.first[rows[hit]], return_inverse=True)
    features = np.empty((0, 0), np.float32)
    for found, table in stream_zones(ChosenZones(segments, ids), scene.measures(), measuring):
        features = features if len(features) else np.empty((len(ids), len(table)), np.float32)
        features[found], names = table.matrix(list(table)), list(table)
    tried = even_draw(len(used)) < varied
    shares = csr_matrix((hits / size, places, starts))[tried].tocsc()
    needed, shifts = (
        np.flatnonzero(np.diff(shares.indptr)),
        np.zeros((len(used), len(variants), len(names)), np.float32),
    )
    shifts[~tried] = np.nan
    for place, (variant, step) in enumerate(zip(variants, varying)):
        for found, table in stream_zones(ChosenZones(segments, ids[needed]), variant.measures(), step):
            shifts[tried, place] += shares[:, needed[found]] @ np.nan_to_num(
                table.matrix(names) - features[needed[found]]
            )
    return Drawn(numbers[used], names, Bags(features[places], starts, hits / size, shifts))


def joined_draws(draws: Sequence[Drawn | None]) -> Drawn:
    """With the gaps in the features filled."""
    parts = [draw for draw in draws if draw is not None]
    features, weights, shifts = (
        np.concatenate([getattr(part.bags, name) for part in parts]) for name in ("features", "weights", "shifts")
    )
    np.copyto(features, _medians(features), where=np.isnan(features))
    starts = starts_of(np.concatenate([np.diff(part.bags.starts) for part in parts]))
    return Drawn(
        np.concatenate([part.plots for part in parts]), parts[0].names, Bags(features, starts, weights, shifts)
    )


def _medians(features: np.ndarray) -> np.ndarray:
    return medians_of(features[:: len(features) // SEGMENTS_IN_ALL + 1])
