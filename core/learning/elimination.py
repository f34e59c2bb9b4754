"""Recursive feature elimination. It is a learner itself, so validation repeats the choice inside every fold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..runner import Runner, task_runner
from .classifiers import make_learner
from .estimator import Estimator
from .importance import importance_of
from .predictors.composites import Subset
from .samples import Fitted, Labelled, Learner, Samples
from .training import Training, train_classifier
from .validation import inner_folds

# The share of the features that each round keeps.
KEPT = 0.7
TREES_FOR_RANKING = 60


def select_features(labelled: Labelled, training: Training, runner: Runner) -> tuple[Estimator, dict[str, Any]]:
    """The estimator needs only the chosen features."""
    quick = training.tuning._replace(trees=min(training.tuning.trees, TREES_FOR_RANKING), search=False)
    learner = Elimination(make_learner(training.method, quick), make_learner(training.method, training.tuning))
    estimator, figures = train_classifier(labelled, training, runner, learner)
    subset: Any = estimator.predictor
    columns = subset.columns
    figures["ranking"] = [labelled.features[column] for column in figures["ranking"]]
    figures["selected"] = [labelled.features[column] for column in columns]
    figures["importance"] = {
        name: share for name, share in figures["importance"].items() if name in figures["selected"]
    }
    medians, ranges = estimator.medians[columns], estimator.ranges[:, columns]
    return Estimator(subset.parts[0], figures["selected"], estimator.outputs, medians, ranges), figures


@dataclass(frozen=True)
class Elimination:
    ranker: Learner
    learner: Learner

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        sizes, folds = _sizes(samples.features.shape[1]), inner_folds(samples)
        trying, ranking, fitting = runner.split(6, 3, 1)
        accuracy = np.full(len(sizes), np.nan)
        if folds is not None:
            held_out = [folds == fold for fold in np.unique(folds)]
            accuracy = np.sum(list(trying.map(partial(_hits, self.ranker, samples), held_out)), axis=0) / len(samples)
        order = np.arange(sizes[0])
        for columns, _ in _rounds(self.ranker, samples, ranking):
            order[: len(columns)] = columns
        # Of sizes that do equally well, the smallest.
        size = sizes[0] if folds is None else sizes[len(sizes) - 1 - int(accuracy[::-1].argmax())]
        chosen = order[:size].astype(np.int32)
        kept = _only(samples, chosen)
        fitted = self.learner.fit(kept, fitting)
        importance = importance_of(fitted, self.ranker, kept, fitting)
        details = {**(fitted.details or {}), "curve": {"features": sizes, "accuracy": accuracy}, "ranking": order}
        return Fitted(
            Subset(chosen, (fitted.predictor,)), np.bincount(chosen, importance, sizes[0]), fitted.choice, details
        )


def _sizes(count: int) -> list[int]:
    sizes = [count]
    while sizes[-1] > 1:
        sizes.append(max(1, min(sizes[-1] - 1, round(KEPT * sizes[-1]))))
    return sizes


def _only(samples: Samples, columns: np.ndarray) -> Samples:
    return replace(samples, features=samples.features.take(columns, axis=1))


def _rounds(ranker: Learner, samples: Samples, runner: Runner) -> Iterator[tuple[np.ndarray, Subset]]:
    """For each size: its features from the most important down, and what was fitted on them."""
    columns = np.arange(samples.features.shape[1], dtype=np.int32)
    sizes = _sizes(len(columns))
    for size, step in zip(sizes, runner.split(*[1] * len(sizes))):
        columns = columns[:size]
        kept = _only(samples, columns)
        fitted = ranker.fit(kept, step)
        predictor = Subset(columns, (fitted.predictor,))
        columns = columns[np.argsort(-importance_of(fitted, ranker, kept, step), kind="stable")]
        yield columns, predictor


def _hits(ranker: Learner, samples: Samples, held_out: np.ndarray) -> list[int]:
    tried, rounds = samples.take(held_out), _rounds(ranker, samples.take(~held_out), task_runner())
    return [int((predictor.predict(tried.features).argmax(axis=1) == tried.targets).sum()) for _, predictor in rounds]
