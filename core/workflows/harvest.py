"""A share model from weighed plots alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..learning.estimator import VALUE_OUTPUTS, Estimator
from ..learning.folds import Units, choose_units, deal_folds
from ..learning.pooled import Shares, fit_pooled
from ..learning.predictors.affine import Affine
from ..learning.predictors.intervals import Banded
from ..learning.samples import as_shares
from ..learning.scores.values import describe_validation
from ..learning.training import ranked
from ..recipes.model import Model
from ..recipes.scene import Scene
from ..runner import Runner
from ..values import Categories
from ..zones.polygons import Polygons
from .bags import draw_plants

FEWEST_PLOTS = 15


@dataclass(frozen=True)
class Observed:
    """Plots with a figure each."""

    polygons: Polygons
    values: np.ndarray
    target: str
    groups: Categories | None
    # Which plots describe which flight, as (flight, plot).
    on_flight: np.ndarray
    flight_names: Sequence[str]

    def units(self, rows: np.ndarray, folds: int) -> Units:
        """The given groups, else flights, else blocks of ground."""
        flights = self.on_flight.argmax(axis=0)[rows]
        if self.groups is None and len(np.unique(flights)) > 1:
            return Units("flights", flights, list(self.flight_names))
        return choose_units(len(rows), folds, self.groups and self.groups.take(rows), None, self.polygons.middles[rows])


def require_enough(count: int, what: str = "weighed subplots on the mosaic") -> None:
    if count < FEWEST_PLOTS:
        raise SwardMapError(
            f"There are {count} {what}, and learning from them alone needs at least {FEWEST_PLOTS}, better 40. "
            "Weigh more, or draw patches and use “Map species”."
        )


def learn_from_harvest(
    scenes: Sequence[Scene], observed: Observed, folds: int, runner: Runner
) -> tuple[Model, dict[str, Any], np.ndarray]:
    """Also returns each plot's out-of-fold prediction."""
    require_enough(int(observed.on_flight.sum()))
    if np.ptp(observed.values[observed.on_flight.any(axis=0)]) == 0:
        raise SwardMapError(f"Every subplot has the same “{observed.target}”, so there is nothing to learn.")
    drawing, fitting = runner.split(5, 1)
    drawn = draw_plants(scenes, observed.polygons, observed.on_flight, drawing)
    require_enough(len(drawn.plots), "weighed subplots that show green plants")
    shares, units = observed.values[drawn.plots], observed.units(drawn.plots, folds)
    fold_of = deal_folds(units.codes, (shares > np.median(shares)).astype(int), folds)
    held_out = [fold_of == fold for fold in np.unique(fold_of)]
    taught = [*(np.flatnonzero(~unseen) for unseen in held_out), np.arange(len(shares))]
    *fits, (predictor, weights) = fitting.map(
        lambda plots: fit_pooled(drawn.bags, plots, Shares(shares[plots])), taught
    )
    predicted = np.empty(len(shares))
    for unseen, (of_fold, _) in zip(held_out, fits):
        predicted[unseen] = drawn.bags.means(of_fold, np.flatnonzero(unseen))
    estimator = drawn.estimator(predictor, ("rest", "share"))
    band = Banded.from_errors(Affine(np.ones((1, 1)), np.zeros(1)), predicted, shares, (0, 1))
    per_plot = Estimator.around(band, np.array([[0], [1]], np.float32), ["mean"], VALUE_OUTPUTS)
    figures = describe_validation(shares, predicted, units, fold_of)
    figures |= {"target": observed.target, "is_share": True, "recipe": scenes[0].recipe.to_json()}
    figures["importance"] = ranked(drawn.names, as_shares(np.abs(weights)))
    if len(observed.flight_names) == 1:
        figures["notes"].append("The model has seen one flight, so how well it carries over to another is untested.")
    for note in figures["notes"]:
        runner.warn(note)
    by_plot = np.full(len(observed.values), np.nan)
    by_plot[drawn.plots] = predicted
    return Model("share", estimator, "pooled", scenes[0].recipe, (), observed.target, per_plot), figures, by_plot
