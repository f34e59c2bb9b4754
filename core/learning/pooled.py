"""Learning what segments are from a figure for each whole plot.

A logistic model gives each segment a probability, and is fitted so that the mean over a plot matches the plot's
share. It needs no drawn labels, and still gives a map.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..runner import Runner
from ..task_context import checkpoint
from .affine import Scaling
from .composites import Softmax
from .predictor import Predictor

# Against a loss that is the mean over the plots. There are few plots for many features, so it is strong.
PENALTY = 0.01
# On the squared change of the score under other conditions. It does what training on them would.
STEADINESS = 0.03


@dataclass(frozen=True)
class Bags:
    """The same number of segments from each plot, drawn in proportion to their area."""

    # As (plot, segment, feature), without gaps.
    features: np.ndarray
    shares: np.ndarray
    # How each plot's mean features change under other conditions, as (plot, condition, feature).
    shifts: np.ndarray

    def take(self, plots: np.ndarray) -> Bags:
        return Bags(self.features[plots], self.shares[plots], self.shifts[plots])

    def means(self, predictor: Predictor) -> np.ndarray:
        return np.array([predictor.predict(bag)[:, 1].mean() for bag in self.features])


def fit_pooled(bags: Bags) -> tuple[Predictor, np.ndarray]:
    """A predictor of the probabilities of the rest and of the target, and its weights on scaled features."""
    plots, _, count = bags.features.shape
    flat = bags.features.reshape(-1, count)
    scaling = Scaling.of(flat[:: max(1, len(flat) // 20_000)])
    scaled = (flat - scaling.means.astype(np.float32)) / scaling.spreads.astype(np.float32)
    shifts = bags.shifts.reshape(-1, count) / scaling.spreads
    penalty = PENALTY * np.eye(count) + STEADINESS * shifts.T @ shifts / len(shifts)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        intercept, weights = parameters[0], parameters[1:]
        scores = np.einsum("rf,f->r", scaled, weights.astype(np.float32)).astype(np.float64) + intercept
        each = expit(scores).reshape(plots, -1)
        mean = each.mean(axis=1).clip(1e-6, 1 - 1e-6)
        loss = -np.mean(bags.shares * np.log(mean) + (1 - bags.shares) * np.log(1 - mean))
        slopes = (((mean - bags.shares) / (mean * (1 - mean)))[:, None] * each * (1 - each)).ravel() / each.size
        along = np.einsum("r,rf->f", slopes.astype(np.float32), scaled) + penalty @ weights
        return loss + weights @ penalty @ weights / 2, np.append(slopes.sum(), along)

    found = minimize(loss_and_gradient, np.zeros(count + 1), jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    both = np.array([np.zeros_like(found), found])
    return Softmax((scaling.folded_into(both[:, 1:], both[:, 0]),)), found[1:]


def pooled_out_of_fold(bags: Bags, folds: np.ndarray, runner: Runner) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold: which plots it holds out, and every plot's mean under the model fitted without them."""
    held_out = [folds == fold for fold in np.unique(folds)]
    return list(zip(held_out, runner.map(partial(_means_without, bags), held_out, task_bytes=3 * bags.features.nbytes)))


def _means_without(bags: Bags, held_out: np.ndarray) -> np.ndarray:
    return bags.means(fit_pooled(bags.take(~held_out))[0])
