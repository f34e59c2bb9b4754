"""A fitted predictor with the names of what goes in and what comes out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..runner import Runner
from .predictors.base import Predictor
from .samples import Fitted, Learner, Samples

ROWS_PER_TASK = 8192
VALUE_OUTPUTS = ("prediction", "lower", "upper")


@dataclass(frozen=True)
class Estimator:
    predictor: Predictor
    features: Sequence[str]
    # The classes, or VALUE_OUTPUTS.
    outputs: Sequence[str]
    # The training median of each feature, which stands in for a gap such as the spread of a single pixel.
    medians: np.ndarray
    # The least and the greatest value of each feature in training.
    ranges: np.ndarray

    @staticmethod
    def around(
        predictor: Predictor, trained_on: np.ndarray, features: Sequence[str], outputs: Sequence[str]
    ) -> Estimator:
        medians = medians_of(trained_on)
        filled = fill_gaps(trained_on, medians)
        return Estimator(
            predictor, list(features), list(outputs), medians, np.array([filled.min(axis=0), filled.max(axis=0)])
        )

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.predictor.predict(fill_gaps(features, self.medians))

    def predict_on(self, runner: Runner, features: np.ndarray) -> np.ndarray:
        """The same, on all threads."""
        chunks = np.array_split(features, len(features) // ROWS_PER_TASK + 1)
        return np.concatenate(list(runner.map(self.predict, chunks)))

    def outside(self, features: np.ndarray) -> np.ndarray:
        """Which values lie outside what training had, as (row, feature)."""
        return np.asarray((features < self.ranges[0]) | (features > self.ranges[1]))


def fit_estimator(
    learner: Learner, samples: Samples, features: Sequence[str], outputs: Sequence[str], runner: Runner
) -> tuple[Estimator, Fitted]:
    samples = samples.with_altered()
    filled = replace(samples, features=fill_gaps(samples.features, medians_of(samples.features)))
    fitted = learner.fit(filled, runner)
    return Estimator.around(fitted.predictor, samples.features, features, outputs), fitted


def medians_of(features: np.ndarray) -> np.ndarray:
    """0 for a feature that has no value at all."""
    ordered = np.sort(features.T)
    counts = (ordered == ordered).sum(axis=1)
    return np.nan_to_num(ordered[np.arange(len(ordered)), counts // 2]).astype(np.float32)


def fill_gaps(features: np.ndarray, medians: np.ndarray) -> np.ndarray:
    gaps = np.isnan(features)
    return np.where(gaps, medians, features) if gaps.any() else features
