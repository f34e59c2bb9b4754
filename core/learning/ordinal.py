"""From a cell's mean weediness to the probabilities of ordered scores. Only the scores' order is used.

The odds of each score against the one below it are a power of the mean: an adjacent-category logit on its logarithm.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from .predictors.affine import Affine, Scaled
from .predictors.composites import NEVER, Softmax
from .predictors.curves import Logarithm

# Added to a mean before its logarithm, because nobody who scores a cell tells smaller covers from none.
TRACE = 0.005
# The logarithm of a typical mean, from which the fit sets out.
TYPICAL = -2.5
# The power while the segments' model is fitted. Left free, it grows to make up for the penalty on that model.
POWER = 2.0
# It keeps the odds finite where the means part the scores perfectly.
LINK_PENALTY = 1e-4
LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Ranks:
    """Scores as the goal of pooled segments. Its own parameters are each score's odds at the typical mean."""

    ranks: np.ndarray
    count: int
    # Each cell's, adding up to 1.
    weights: np.ndarray

    penalty: ClassVar[float] = 0.1

    @staticmethod
    def of(ranks: np.ndarray, count: int, balanced: bool) -> Ranks:
        weights = 1 / np.bincount(ranks)[ranks] if balanced else np.ones(len(ranks))
        return Ranks(ranks, count, weights / weights.sum())

    @property
    def start(self) -> np.ndarray:
        return np.append(TYPICAL, np.zeros(self.count))

    @property
    def _steps(self) -> np.ndarray:
        return np.arange(self.count) - (self.count - 1) / 2

    @property
    def _unseen(self) -> np.ndarray:
        # So low that such a score stays out when the link is softened.
        return 20 * NEVER * (np.bincount(self.ranks, minlength=self.count) == 0)

    def _fit(self, levels: np.ndarray, odds: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logs = log_softmax(np.outer(levels, self._steps) + odds + self._unseen, axis=1)
        errors = (np.exp(logs) - np.eye(self.count)[self.ranks]) * self.weights[:, None]
        return -self.weights @ logs[np.arange(len(logs)), self.ranks], errors @ self._steps, errors.sum(axis=0)

    def loss(self, means: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss, along_levels, along_odds = self._fit(POWER * (np.log(means + TRACE) - TYPICAL), own)
        return loss, POWER * along_levels / (means + TRACE), along_odds

    def link(self, means: np.ndarray) -> Link:
        logs = np.log(means + TRACE)
        centre, spread = logs.mean(), max(logs.std(), 1e-3)
        levels = (logs - centre) / spread

        def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            loss, along_levels, along_odds = self._fit(parameters[0] * levels, parameters[1:])
            gradient = np.append(along_levels @ levels, along_odds) + LINK_PENALTY * parameters
            return loss + LINK_PENALTY * parameters @ parameters / 2, gradient

        found = minimize(loss_and_gradient, np.zeros(self.count + 1), jac=True, method="L-BFGS-B").x
        slopes = found[0] * self._steps / spread
        return Link(Affine(slopes[:, None], found[1:] - slopes * centre + self._unseen), TRACE)


@dataclass(frozen=True)
class Link:
    """Log odds of the scores, from the logarithms of what is known of a cell."""

    odds: Affine
    offset: float = 0.0

    @staticmethod
    def unchanged(count: int) -> Link:
        """For probabilities."""
        return Link(Affine(np.eye(count), np.zeros(count)))

    def softened(self, ranks: np.ndarray, held_out: np.ndarray) -> Link:
        """No surer than the held-out cells bear out. The most likely score stays the same."""
        logs = np.log(held_out.clip(LEAST_PROBABILITY))
        # A score that its fold had never seen says nothing of how sure a model is.
        seen = np.flatnonzero(held_out[np.arange(len(ranks)), ranks] > 1e-15)
        if not len(seen):
            return self
        factor = minimize_scalar(
            lambda factor: -log_softmax(factor * logs[seen], axis=1)[np.arange(len(seen)), ranks[seen]].mean(),
            bounds=(0.05, 1),
            method="bounded",
        ).x
        return replace(self, odds=Affine(factor * self.odds.weights, factor * self.odds.intercepts))

    @property
    def predictor(self) -> Softmax:
        ones = np.ones(self.odds.weights.shape[1])
        return Softmax((Scaled(-self.offset * ones, ones, (Logarithm(LEAST_PROBABILITY * ones, (self.odds,)),)),))


def median_of_chips(probabilities: np.ndarray) -> np.ndarray:
    """Taken of the cumulative probabilities, so that it adds up to 1 and its median score is the chips' median."""
    return np.diff(np.median(np.cumsum(probabilities, axis=1), axis=0), prepend=0).clip(0)
