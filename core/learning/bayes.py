"""Normal Bayes, as in OpenCV: a Gaussian with a full covariance for each class, and no priors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .affine import Scaling
from .composites import Softmax
from .predictor import Predictor, expect
from .samples import Fitted, Samples, SingleTask

LEAST_VARIANCE = 1.1920929e-7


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


@dataclass(frozen=True)
class NormalBayes(SingleTask):
    """On scaled features, so that the floor on a variance does not depend on their units."""

    shrinkage: float = 0.0
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"shrinkage": (0.0, 0.01, 0.1, 0.3, 0.6)}

    def fit_here(self, samples: Samples) -> Fitted:
        scaling, classes, count = Scaling.of(samples.features), samples.class_count, samples.features.shape[1]
        scaled = scaling(samples.features)
        means, whitenings, logs = np.zeros((classes, count)), np.zeros((classes, count, count)), np.full(classes, 1e300)
        for code in np.unique(samples.targets):
            members = scaled[samples.targets == code]
            means[code] = members.mean(axis=0)
            covariance = (members - means[code]).T @ (members - means[code]) / max(len(members) - 1, 1)
            variances, axes = np.linalg.eigh((1 - self.shrinkage) * covariance + self.shrinkage * np.eye(count))
            variances = variances.clip(LEAST_VARIANCE)
            whitenings[code], logs[code] = axes / np.sqrt(variances), np.log(variances).sum()
        return Fitted(scaling.before(Softmax((Gaussians(means, whitenings, logs),))), None)
