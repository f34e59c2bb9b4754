"""The importance of features for a learner that has no measure of its own."""

from __future__ import annotations

import numpy as np

from ..runner import Runner
from ..spread import even_draw
from .predictors.affine import Scaling
from .samples import Fitted, Learner, Samples, as_shares
from .validation import inner_folds

MOST_ROWS = 400


def importance_of(fitted: Fitted, learner: Learner, samples: Samples, runner: Runner) -> np.ndarray:
    """Its own, else how much worse held-out rows are predicted when a feature is shuffled among them."""
    if fitted.importance is not None:
        return fitted.importance
    folds, predictor, tried = inner_folds(samples), fitted.predictor, samples
    if folds is not None:
        predictor, tried = learner.fit(samples.take(folds > 0), runner).predictor, samples.take(folds == 0)
    tried = tried.take(even_draw(len(tried)) * len(tried) < MOST_ROWS)
    shuffle = np.argsort(even_draw(len(tried)))

    def error_with(column: int | None) -> float:
        features = tried.features.copy()
        if column is not None:
            features[:, column] = features[shuffle, column]
        predicted = predictor.predict(features)
        if samples.class_count:
            return 1 - float(predicted[np.arange(len(tried)), tried.targets].mean())
        return float(np.mean((predicted[:, 0] - tried.targets) ** 2))

    losses = np.array([error_with(column) for column in range(samples.features.shape[1])]) - error_with(None)
    # Many features change nothing when shuffled alone. Among those, the ones that separate the classes come first.
    return as_shares(as_shares(losses.clip(0)) + 1e-3 * as_shares(separation(samples)))


def separation(samples: Samples) -> np.ndarray:
    """The share of each feature's variance that lies between the classes."""
    scaled = Scaling.of(samples.features)(samples.features)
    members = (samples.targets == code for code in np.unique(samples.targets) if samples.class_count)
    return np.asarray(
        sum((rows.mean() * scaled[rows].mean(axis=0) ** 2 for rows in members), np.zeros(scaled.shape[1]))
    )
