"""Training a classifier, with the figures that say how far to trust it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import listed
from ..runner import Runner
from .classifiers import CLASSIFIERS, make_learner
from .estimator import Estimator, fill_gaps, fit_estimator
from .folds import Units, deal_folds, describe_folds
from .importance import importance_of
from .samples import Labelled, Learner, Samples
from .scores.bootstrap import bootstrap_interval
from .scores.classes import classification_scores, confusion_matrix
from .searching import GridSearch
from .tuning import Tuning
from .validation import out_of_fold


@dataclass(frozen=True)
class Training:
    method: str
    tuning: Tuning
    # Fewer than two turns validation off.
    folds: int


def train_classifier(
    labelled: Labelled, training: Training, runner: Runner, learner: Learner | None = None
) -> tuple[Estimator, dict[str, Any]]:
    """`learner` stands in for the one that the method names."""
    learner = learner or make_learner(training.method, training.tuning)
    validating, fitting = runner.split(training.folds - 1 if training.folds else 0, 1.5)
    figures = validate_classifier(labelled, training, learner, validating)
    for note in figures["notes"]:
        runner.warn(note)
    estimator, fitted = fit_estimator(learner, labelled.samples, labelled.features, labelled.classes, fitting)
    if fitted.choice:
        figures["method_title"] += f" (it chose: {fitted.choice})"
    filled = replace(labelled.samples, features=fill_gaps(labelled.samples.features, estimator.medians))
    untuned = learner.learner if isinstance(learner, GridSearch) else learner
    figures["importance"] = ranked(labelled.features, importance_of(fitted, untuned, filled, fitting))
    return estimator, figures | (fitted.details or {})


def ranked(names: Sequence[str], importance: np.ndarray) -> dict[str, float]:
    return dict(sorted(zip(names, importance), key=lambda item: -item[1]))


def validate_classifier(labelled: Labelled, training: Training, learner: Learner, runner: Runner) -> dict[str, Any]:
    samples, classes, units = labelled.samples, labelled.classes, labelled.units
    fold_of = (
        deal_folds(samples.units, samples.targets, training.folds) if training.folds > 1 and not labelled.test else None
    )
    folds = [] if fold_of is None else [fold_of == fold for fold in np.unique(fold_of)]
    figures: dict[str, Any] = {
        "method": training.method,
        "method_title": CLASSIFIERS[training.method].title,
        "samples": dict(zip(classes, np.bincount(samples.targets, minlength=len(classes)))),
        "notes": _cautions(samples, classes, units, folds, training.folds),
    }
    if labelled.test:
        figures |= _on_test(labelled, labelled.test, learner, runner)
    elif fold_of is not None:
        predicted = out_of_fold(learner, samples, fold_of, runner).argmax(axis=1)
        right = predicted == samples.targets
        figures |= classification_scores(confusion_matrix(samples.targets, predicted, len(classes)), classes)
        figures["validation"] = describe_folds(units, fold_of, "accuracy", right)
        hits, sizes = np.bincount(samples.units, right), np.bincount(samples.units)
        used = np.flatnonzero(sizes)
        figures["overall_accuracy_interval"] = bootstrap_interval(
            lambda drawn: hits[used[drawn]].sum() / sizes[used[drawn]].sum(), used
        )
    return figures


def _on_test(labelled: Labelled, test: Samples, learner: Learner, runner: Runner) -> dict[str, Any]:
    learning, predicting = runner.split(9, 1)
    estimator, _ = fit_estimator(learner, labelled.samples, labelled.features, labelled.classes, learning)
    predicted = estimator.predict_on(predicting, test.features).argmax(axis=1)
    figures = classification_scores(confusion_matrix(test.targets, predicted, len(labelled.classes)), labelled.classes)
    random_split = (
        "The test samples were drawn at random from among the training ones, so the accuracy holds for this area "
        "only. For another area, validate by folds."
    )
    notes = [random_split] * (labelled.test_kind == "split")
    return {**figures, "validation": {"by": labelled.test_kind, "samples": len(test)}, "notes": notes}


def _cautions(
    samples: Samples, classes: Sequence[str], units: Units, folds: list[np.ndarray], wanted: int
) -> list[str]:
    if not folds:
        return ["Cross-validation was turned off, so the accuracy of this model is unknown."]
    notes = []
    if len(folds) < min(wanted, 3) or (len(folds) < wanted and units.kind not in ("groups", "flights")):
        notes.append(f"There are only {len(folds)} {units.kind}, so there are {len(folds)} folds and not {wanted}.")
    spread = np.sum([np.bincount(samples.targets[held_out], minlength=len(classes)) > 0 for held_out in folds], axis=0)
    lonely = [name for name, count in zip(classes, spread) if count == 1]
    if lonely:
        notes.append(
            f"All samples of {listed(lonely)} are in one fold, so they count as wrong when it is held out. "
            "Draw patches of them elsewhere too."
        )
    if units.kind in ("rows", "patches"):
        notes.append(
            f"The samples have no groups and no positions, so the {units.kind} were dealt to folds regardless of "
            "place. If some lie close together, the accuracy is too high: give a group column."
        )
    return notes
