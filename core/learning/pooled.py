"""Learning what segments are from a figure for each whole plot.

A logistic model gives each segment a probability, and is fitted so that the mean over a plot agrees with the plot's
share or score. It needs no drawn labels, and still gives a map.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy.optimize import minimize

from ..kernels import summing_kernel
from ..task_context import checkpoint
from .predictors.affine import Scaling
from .predictors.base import Predictor
from .predictors.composites import Softmax

# On the squared change of the score under other conditions, times the penalty. It does what training on them would.
STEADINESS = 3


@dataclass(frozen=True)
class Bags:
    """Segments drawn from each plot in proportion to their area."""

    # As (segment, feature), without gaps. Plot i has the rows starts[i] to starts[i + 1].
    features: np.ndarray
    starts: np.ndarray
    # The share of its plot that each row stands for.
    weights: np.ndarray
    # How each plot's mean features change under other conditions, as (plot, condition, feature). NaN where not tried.
    shifts: np.ndarray

    def rows_of(self, plots: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.repeat(np.isin(np.arange(len(self.shifts)), plots), np.diff(self.starts)))

    def means(self, predictor: Predictor, plots: np.ndarray) -> np.ndarray:
        rows = (slice(*self.starts[plot : plot + 2]) for plot in plots)
        return np.array([predictor.predict(self.features[own])[:, 1] @ self.weights[own] for own in rows])


class Goal(Protocol):
    """What the plots' means are to agree with."""

    # On the squared weights, against a loss that is the mean over the plots.
    penalty: ClassVar[float]

    @property
    def start(self) -> np.ndarray:
        """The intercept to set out from, and then any parameters of the goal's own."""

    def loss(self, means: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """With its slopes along the means, and along its own parameters."""


@dataclass(frozen=True)
class Shares:
    shares: np.ndarray

    penalty: ClassVar[float] = 0.01

    @property
    def start(self) -> np.ndarray:
        return np.zeros(1)

    def loss(self, means: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss = -np.mean(self.shares * np.log(means) + (1 - self.shares) * np.log(1 - means))
        return loss, (means - self.shares) / (means * (1 - means)) / len(means), own


def fit_pooled(bags: Bags, plots: np.ndarray, goal: Goal) -> tuple[Predictor, np.ndarray]:
    """A predictor of the probabilities of the rest and of the target, and its weights on scaled features."""
    rows, count = bags.rows_of(plots), bags.features.shape[1]
    rows = rows[:: max(1, len(rows) // 10_000)]
    scaling = Scaling.of(bags.features[rows], bags.weights[rows])
    shifts = bags.shifts[plots].reshape(-1, count) / scaling.spreads
    shifts = shifts[~np.isnan(shifts[:, 0])]
    penalty = goal.penalty * (np.eye(count) + STEADINESS * shifts.T @ shifts / max(len(shifts), 1))
    centre = scaling.means.astype(np.float32)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        weights, intercept, own = parameters[:count], float(parameters[count]), parameters[count + 1 :]
        unscaled = (weights / scaling.spreads).astype(np.float32)
        means, slopes = _pool(bags.features, bags.starts, bags.weights, plots, centre, unscaled, intercept)
        loss, along_means, along_own = goal.loss(means.clip(1e-6, 1 - 1e-6), own)
        along, held = np.einsum("p,pf->f", along_means, slopes), np.einsum("fg,g->f", penalty, weights)
        gradient = [along[:count] / scaling.spreads + held, along[count:], along_own]
        return loss + weights @ held / 2, np.concatenate(gradient)

    start = np.append(np.zeros(count), goal.start)
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    both = np.array([np.zeros(count + 1), found[: count + 1]])
    return Softmax((scaling.folded_into(both[:, :count], both[:, count]),)), found[:count]


@summing_kernel
def _pool(
    features: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    plots: np.ndarray,
    centre: np.ndarray,
    weights: np.ndarray,
    intercept: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each plot's mean probability, and its slopes along the weights and the intercept. The rows are read once."""
    means, slopes = np.zeros(len(plots)), np.zeros((len(plots), len(weights) + 1), np.float32)
    for place, plot in enumerate(plots):
        for row in range(starts[plot], starts[plot + 1]):
            score = np.float32(0)
            for column in range(len(weights)):
                score += (features[row, column] - centre[column]) * weights[column]
            probability = 1 / (1 + np.exp(-score - intercept))
            slope = np.float32(shares[row] * probability * (1 - probability))
            means[place] += shares[row] * probability
            slopes[place, -1] += slope
            for column in range(len(weights)):
                slopes[place, column] += slope * (features[row, column] - centre[column])
    return means, slopes
