"""Predicting every sample with a model that has seen nothing of its fold."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..runner import Runner, task_runner
from .estimator import fit_estimator
from .folds import deal_folds
from .samples import Learner, Samples

INNER_FOLDS = 3


def inner_folds(samples: Samples, count: int = INNER_FOLDS) -> np.ndarray | None:
    """For a choice that a learner makes within its own samples. None when they are all of one unit."""
    if len(np.unique(samples.units)) < 2:
        return None
    return deal_folds(samples.units, samples.strata, count)


def out_of_fold(learner: Learner, samples: Samples, folds: np.ndarray, runner: Runner) -> np.ndarray:
    """As (row, output). Gaps are filled inside each fold too."""
    held_out = [folds == fold for fold in np.unique(folds)]
    task_bytes = 6 * samples.features.nbytes
    parts = list(runner.map(partial(_predict_fold, learner, samples), held_out, task_bytes=task_bytes))
    predicted = np.empty((len(samples), parts[0].shape[1]))
    for rows, part in zip(held_out, parts):
        predicted[rows] = part
    return predicted


def _predict_fold(learner: Learner, samples: Samples, held_out: np.ndarray) -> np.ndarray:
    names = [""] * samples.features.shape[1]
    estimator, _ = fit_estimator(learner, samples.take(~held_out), names, (), task_runner())
    return estimator.predict(samples.features[held_out])
