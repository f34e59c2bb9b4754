"""Predictors that compare a row with stored rows: support vectors, and nearest neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...task_context import checkpoint
from .base import Predictor, expect, require

PAIRS_AT_ONCE = 2**21


def _in_chunks(features: np.ndarray, stored: int) -> Iterator[np.ndarray]:
    for chunk in np.array_split(features.astype(np.float64), len(features) * stored // PAIRS_AT_ONCE + 1):
        checkpoint()
        yield chunk


def _squared_distances(rows: np.ndarray, stored: np.ndarray) -> np.ndarray:
    return np.asarray((rows**2).sum(axis=1)[:, None] + (stored**2).sum(axis=1) - 2 * rows @ stored.T).clip(0)


@dataclass(frozen=True)
class KernelSum(Predictor):
    kind = "kernel_sum"

    vectors: np.ndarray
    # As (output, vector).
    coefficients: np.ndarray
    intercepts: np.ndarray
    # Gamma, and the degree of a polynomial kernel or 0 for the radial one.
    shape: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        sums = (self._similarities(rows) @ self.coefficients.T for rows in _in_chunks(features, len(self.vectors)))
        return np.concatenate(list(sums)) + self.intercepts

    def _similarities(self, rows: np.ndarray) -> np.ndarray:
        gamma, degree = self.shape
        if degree:
            return np.asarray((gamma * rows @ self.vectors.T) ** int(degree))
        return np.asarray(np.exp(-gamma * _squared_distances(rows, self.vectors)))

    def check(self, features: int, outputs: int) -> None:
        expect(self.vectors, np.float64, None, features)
        expect(self.coefficients, np.float64, outputs, len(self.vectors))
        expect(self.intercepts, np.float64, outputs)
        expect(self.shape, np.float64, 2)
        require({"a kernel's gamma or degree": self.shape[0] > 0 and self.shape[1] in range(6)})


@dataclass(frozen=True)
class Duels(Predictor):
    """Each output of its part sets two classes against each other. A class gets its share of the wins."""

    kind = "duels"

    # The class that wins with a positive score, and the one that wins otherwise.
    pairs: np.ndarray
    # The number of classes.
    size: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        wins = np.zeros((len(features), self.size[0]))
        for (first, second), scores in zip(self.pairs, self.parts[0].predict(features).T):
            wins[:, first] += scores > 0
            wins[:, second] += scores <= 0
        return wins / len(self.pairs)

    def check(self, features: int, outputs: int) -> None:
        expect(self.pairs, np.int32, None, 2)
        expect(self.size, np.int32, 1)
        fits = self.size[0] == outputs and 0 < len(self.pairs) <= outputs**2
        require({"the pairs of classes": fits and (self.pairs >= 0) & (self.pairs < outputs)})
        (part,) = self.parts
        part.check(features, len(self.pairs))


@dataclass(frozen=True)
class Neighbours(Predictor):
    """The mean of the nearest stored rows' answers."""

    kind = "neighbours"

    points: np.ndarray
    answers: np.ndarray
    count: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        count, means = int(self.count[0]), []
        for rows in _in_chunks(features, len(self.points)):
            nearest = np.argpartition(_squared_distances(rows, self.points), count - 1, axis=1)[:, :count]
            means.append(self.answers[nearest].mean(axis=1))
        return np.concatenate(means)

    def check(self, features: int, outputs: int) -> None:
        expect(self.points, np.float64, None, features)
        expect(self.answers, np.float64, len(self.points), outputs)
        expect(self.count, np.int32, 1)
        require({"the neighbours": 0 < self.count[0] <= min(len(self.points), 100)})
