"""A weighted sum of the features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .base import Predictor, expect


@dataclass(frozen=True)
class Affine(Predictor):
    kind = "affine"

    # As (output, feature).
    weights: np.ndarray
    intercepts: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        # Not through BLAS, whose rounding depends on how many rows come at once.
        return np.asarray(np.einsum("rf,of->ro", features.astype(np.float64), self.weights) + self.intercepts)

    def check(self, features: int, outputs: int) -> None:
        expect(self.weights, np.float64, outputs, features)
        expect(self.intercepts, np.float64, outputs)


@dataclass(frozen=True)
class Scaled(Predictor):
    """Its one part, on features that are shifted and multiplied."""

    kind = "scaled"

    shifts: np.ndarray
    factors: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.parts[0].predict((features - self.shifts) * self.factors)

    def check(self, features: int, outputs: int) -> None:
        expect(self.shifts, np.float64, features)
        expect(self.factors, np.float64, features)
        (part,) = self.parts
        part.check(features, outputs)


@dataclass(frozen=True)
class Scaling:
    """Centres each feature and gives it a spread of 1."""

    means: np.ndarray
    spreads: np.ndarray

    @staticmethod
    def of(features: np.ndarray, weights: np.ndarray | None = None) -> Scaling:
        values = features.astype(np.float64)
        means = np.average(values, axis=0, weights=weights)
        spreads = np.sqrt(np.average((values - means) ** 2, axis=0, weights=weights))
        # A feature that varies only by rounding gets no say.
        return Scaling(means, np.where(spreads > 1e-6 * np.abs(means) + 1e-30, spreads, np.inf))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.asarray((features - self.means) / self.spreads)

    def before(self, predictor: Predictor) -> Scaled:
        return Scaled(self.means, 1 / self.spreads, (predictor,))

    def folded_into(self, weights: np.ndarray, intercepts: np.ndarray) -> Affine:
        """The same sum, for features that are not scaled."""
        return Affine(weights / self.spreads, intercepts - (weights / self.spreads) @ self.means)
