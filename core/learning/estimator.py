"""A fitted predictor with the names of what goes in and what comes out."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..runner import Runner
from .predictor import Predictor
from .samples import Learner, Samples

ROWS_PER_TASK = 8192


@dataclass(frozen=True)
class Estimator:
    predictor: Predictor
    features: Sequence[str]
    classes: Sequence[str]
    # The training median of each feature, which stands in for a gap such as the spread of a single pixel.
    medians: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.predictor.predict(_filled(features, self.medians))

    def predict_on(self, runner: Runner, features: np.ndarray) -> np.ndarray:
        """The same, on all threads."""
        chunks = np.array_split(features, len(features) // ROWS_PER_TASK + 1)
        return np.concatenate(list(runner.map(self.predict, chunks)))


def fit_estimator(
    learner: Learner, samples: Samples, features: Sequence[str], classes: Sequence[str], runner: Runner
) -> tuple[Estimator, np.ndarray]:
    """Also returns the importance of each feature."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        medians = np.nan_to_num(np.nanmedian(samples.features, axis=0)).astype(np.float32)
    fitted = learner.fit(replace(samples, features=_filled(samples.features, medians)), runner)
    return Estimator(fitted.predictor, list(features), list(classes), medians), fitted.importance


def _filled(features: np.ndarray, medians: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(features), medians, features)
