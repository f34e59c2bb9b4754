"""Weed scores from a cell's pooled segments.

The model is fitted on a draw of each cell's segments. It is tested on all of them, as a map is made.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csc_matrix

from ...learning.estimator import Estimator, fill_gaps
from ...learning.ordinal import Ranks
from ...learning.pooled import fit_pooled
from ...learning.predictors.base import Predictor
from ...learning.samples import as_shares
from ...learning.training import ranked
from ...runner import Runner
from ...table import Table
from ...zones.chosen import MarkedZones
from ...zones.pixel_overlaps import pixel_overlaps
from ...zones.rasterising import surroundings
from ...zones.segments import Segments
from ...zones.summary import stream_zones
from ..bags import Drawn, draw_from, joined_draws
from .lesson import Course, Ground, Learnt

POINTS_IN_ALL = 250_000
POINTS_IN_A_CELL = (8, 1000)
# Of about so many cells the features are also measured under other conditions, which takes four times as long.
VARIED_CELLS = 500
# Pixels that are segmented around a cell, so that its segments are those of the whole map.
MARGIN = 48


@dataclass(frozen=True)
class Segmented:
    grounds: Sequence[Ground]
    segments: Sequence[Segments]
    drawn: Drawn


class BySegments:
    def gather(self, grounds: Sequence[Ground], runner: Runner) -> Segmented:
        count = sum(len(ground.cells) for ground in grounds)
        size, segments, draws = int(np.clip(POINTS_IN_ALL // count, *POINTS_IN_A_CELL)), [], []
        for (scene, cells, polygons), step in zip(grounds, runner.split(*(len(ground.cells) for ground in grounds))):
            segmenting, drawing = step.split(1, 4)
            segments.append(scene.segment(surroundings(polygons, scene.spectral.grid, MARGIN), segmenting))
            draws.append(draw_from(scene, segments[-1], polygons, cells, size, drawing, varied=VARIED_CELLS / count))
        return Segmented(grounds, segments, joined_draws(draws))

    def learn(self, evidence: Sequence[Segmented], course: Course, final: bool, runner: Runner) -> Learnt:
        drawn, held_out = evidence[0].drawn, course.held_out(final)
        fitting, *testing = runner.split(len(held_out) / 3, *[1] * len(evidence))
        taught = [np.flatnonzero(~unseen[drawn.plots]) for unseen in held_out]
        goals = [
            Ranks.of(course.scores.ranks[drawn.plots[plots]], len(course.scores.names), course.balanced)
            for plots in taught
        ]
        fits = list(fitting.map(lambda pair: fit_pooled(drawn.bags, *pair), zip(taught, goals), len(goals)))
        predictors = [predictor for predictor, _ in fits]
        estimator = drawn.estimator(predictors[-1], ("rest", "weed"))
        means = [_means(part, estimator, predictors, len(course.folds), step) for part, step in zip(evidence, testing)]
        predicted = [course.no_predictions() for _ in evidence]
        for place, (unseen, plots, goal) in enumerate(zip(held_out, taught, goals)):
            link = goal.link(means[0][drawn.plots[plots], place])
            for found, of_cells in zip(predicted, means):
                found[unseen] = link.predictor.predict(of_cells[unseen, place, None])
        return Learnt(predicted, estimator, link, {"importance": ranked(drawn.names, as_shares(np.abs(fits[-1][1])))})


def _means(
    evidence: Segmented, like: Estimator, predictors: Sequence[Predictor], count: int, runner: Runner
) -> np.ndarray:
    """As (cell, predictor)."""
    means, steps = (
        np.full((count, len(predictors)), np.nan),
        runner.split(*(len(part.cells) for part in evidence.grounds)),
    )
    for (scene, cells, polygons), segments, step in zip(evidence.grounds, evidence.segments, steps):
        overlapping, measuring = step.split(1, 10)
        shared, _ = pixel_overlaps(segments, polygons, overlapping)
        areas = csc_matrix((shared.area, (shared.second, shared.first)), (len(cells), segments.count))
        zones, sums = MarkedZones(segments, np.diff(areas.indptr) > 0), np.zeros((len(cells), len(predictors)))
        for ids, table in stream_zones(
            zones, scene.measures(), measuring, partial(_weediness, like, tuple(predictors))
        ):
            sums += areas[:, ids] @ table["weediness"]
        totals = np.bincount(shared.second, shared.area, len(cells))
        means[cells] = sums / np.where(totals > 0, totals, np.nan)[:, None]
    return means


def _weediness(like: Estimator, predictors: Sequence[Predictor], table: Table) -> Table:
    features = fill_gaps(table.matrix(like.features), like.medians)
    return Table({"weediness": np.column_stack([predictor.predict(features)[:, 1] for predictor in predictors])})
