"""Training a regressor, with intervals from its out-of-fold errors and a baseline on height alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import SwardMapError
from ...runner import Runner, task_runner
from ..estimator import VALUE_OUTPUTS, Estimator, fit_estimator
from ..folds import deal_folds
from ..predictors.intervals import UNBOUNDED, Banded
from ..samples import Fitted, Labelled, Learner, Samples
from ..scores.values import describe_validation, line_statistics, regression_scores
from ..searching import GridSearch, best_candidate, candidates_of, merit
from ..training import Training
from ..tuning import Tuning
from ..validation import inner_folds, out_of_fold
from . import HEIGHT_FORMS, REGRESSORS
from .flexible import ForestRegression, NeuralNetwork, SupportVectorRegression
from .lines import HeightLine, Ridge

FEWEST_SAMPLES, FEWEST_GROUPS = 8, 4
LINEAR = (*HEIGHT_FORMS, "ridge")
# A less simple method must explain this much more of the variance. A tuned one's score is the best of several.
WORTHWHILE, WORTHWHILE_IF_TUNED = 0.02, 0.05
# Among a few dozen samples, the extremes of a feature fall short of those of the ground they stand for.
RANGE_MARGIN = 0.1


def _learners(height: int | None, tuning: Tuning) -> dict[str, Any]:
    """From the simplest on."""
    return {
        **({} if height is None else {form: HeightLine(height, form) for form in HEIGHT_FORMS}),
        "ridge": Ridge(),
        "svr": SupportVectorRegression(tuning),
        "random_forest": ForestRegression(tuning),
        "neural_network": NeuralNetwork(tuning),
    }


def make_regressor(method: str, height: int | None, tuning: Tuning) -> Learner:
    learners = _learners(height, tuning)
    if method in ("auto", "linear"):
        allowed = learners if method == "auto" else LINEAR
        return Simplest({name: learner for name, learner in learners.items() if name in allowed})
    if method not in learners:
        raise SwardMapError(f"The method “{method}” needs a height. Give its column in HEIGHT_FIELD.")
    learner: Learner = learners[method]
    return GridSearch(learner) if hasattr(learner, "grid") else learner


@dataclass(frozen=True)
class Simplest:
    """Scores every method and setting on the same inner folds, and takes the simplest that is as good as the best."""

    learners: dict[str, Any]

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        # Holding out one of two or three groups would compare the methods on half the data, and so by luck.
        # Folds of single samples stand in, but only among lines, as they reward a method that learns each group.
        few_groups = len(np.unique(samples.units)) < FEWEST_GROUPS
        learners = {name: learner for name, learner in self.learners.items() if name in LINEAR or not few_groups}
        folds = inner_folds(replace(samples, units=np.arange(len(samples))) if few_groups else samples, 5)
        *trials, fitting = runner.split(*(len(candidates_of(learner)) for learner in learners.values()), 1)
        best, scores = dict(learners), dict.fromkeys(learners, -np.inf)
        for (name, learner), trial in zip(learners.items(), trials):
            if folds is None:
                break
            values, tried = best_candidate(learner, samples, folds, _explained, trial)
            best[name], scores[name] = replace(learner, **values), np.nan_to_num(tried, nan=-np.inf).max()
        merits = {name: score - WORTHWHILE_IF_TUNED * (name not in LINEAR) for name, score in scores.items()}
        chosen = next(name for name, merit in merits.items() if merit >= max(merits.values()) - WORTHWHILE)
        fitted = best[chosen].fit(samples, fitting)
        details = {**(fitted.details or {}), "inner_r2": {REGRESSORS[name]: score for name, score in scores.items()}}
        return fitted._replace(choice=REGRESSORS[chosen], details=details)


def _explained(samples: Samples, predicted: np.ndarray) -> float:
    return 1 + merit(samples, predicted.clip(*bounds_of(samples))) / float(samples.targets.var() or 1)


def bounds_of(samples: Samples) -> tuple[float, float]:
    """What never was negative, such as a weight, is never predicted so."""
    return 0.0 if samples.targets.min() >= 0 else -UNBOUNDED, UNBOUNDED


def train_regressor(
    labelled: Labelled, height: str | None, training: Training, runner: Runner
) -> tuple[Estimator, dict[str, Any]]:
    samples, features = labelled.samples, labelled.features
    if len(samples) < FEWEST_SAMPLES or not np.ptp(samples.targets):
        raise SwardMapError(
            f"There are {len(samples)} samples with {len(np.unique(samples.targets))} different values. A model needs "
            f"at least {FEWEST_SAMPLES} that differ, and better 30."
        )
    column = None if height is None else features.index(height)
    learner, bounds = make_regressor(training.method, column, training.tuning), bounds_of(samples)
    folds = deal_folds(samples.units, samples.strata, training.folds)
    validating, fitting = runner.split(training.folds, 2)
    predicted = out_of_fold(learner, samples, folds, validating)[:, 0].clip(*bounds)
    estimator, fitted = fit_estimator(learner, samples, features, VALUE_OUTPUTS, fitting)
    figures = describe_validation(samples.targets, predicted, labelled.units, folds)
    title = REGRESSORS[training.method] + f" (it chose: {fitted.choice})" * bool(fitted.choice)
    figures |= {"method": training.method, "method_title": title, "is_share": False, **(fitted.details or {})}
    figures["line"] = line_statistics(predicted, samples.targets)
    figures["height_only"] = {} if column is None else _on_height_alone(samples, features, column, folds)
    for note in figures["notes"]:
        runner.warn(note)
    ranges = estimator.ranges + RANGE_MARGIN * np.array([[-1], [1]], np.float32) * np.ptp(estimator.ranges, axis=0)
    band = Banded.from_errors(estimator.predictor, predicted, samples.targets, bounds)
    return replace(estimator, predictor=band, ranges=ranges), figures


def _on_height_alone(samples: Samples, features: Sequence[str], column: int, folds: np.ndarray) -> dict[str, Any]:
    """Each form's line through all samples, and its scores on the same folds."""
    found = {}
    for form in HEIGHT_FORMS:
        learner = HeightLine(column, form)
        predicted = out_of_fold(learner, samples, folds, task_runner())[:, 0].clip(*bounds_of(samples))
        scores, details = (
            regression_scores(samples.targets, predicted),
            fit_estimator(learner, samples, features, (), task_runner())[1].details,
        )
        found[form] = {
            "title": REGRESSORS[form],
            **{name: scores[name] for name in ("r2", "rmse", "mae")},
            **(details or {})["equation"],
        }
    return found
