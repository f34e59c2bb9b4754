"""A Gaussian for each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .base import Predictor, expect


@dataclass(frozen=True)
class Gaussians(Predictor):
    """Each class's log density, but for a constant."""

    kind = "gaussians"

    means: np.ndarray
    # For each class, the matrix that makes its covariance the identity, and the log of its determinant.
    whitenings: np.ndarray
    log_determinants: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        distances = [
            (((features - mean) @ whitening) ** 2).sum(axis=1) for mean, whitening in zip(self.means, self.whitenings)
        ]
        return np.asarray(-(np.column_stack(distances) + self.log_determinants) / 2)

    def check(self, features: int, outputs: int) -> None:
        expect(self.means, np.float64, outputs, features)
        expect(self.whitenings, np.float64, outputs, features, features)
        expect(self.log_determinants, np.float64, outputs)
