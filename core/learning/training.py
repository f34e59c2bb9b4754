"""Training a classifier, with the figures that say how far to trust it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import listed
from ..runner import Runner
from .estimator import Estimator, fit_estimator
from .folds import Units, deal_folds
from .methods import CLASSIFIERS, Tuning, make_learner
from .samples import Labelled, Samples
from .scores import classification_scores, confusion_matrix


@dataclass(frozen=True)
class Training:
    method: str
    tuning: Tuning
    # Fewer than two turns validation off.
    folds: int


def train_classifier(labelled: Labelled, training: Training, runner: Runner) -> tuple[Estimator, dict[str, Any]]:
    samples, features, classes, units = labelled.samples, labelled.features, labelled.classes, labelled.units
    learner = make_learner(training.method, training.tuning)
    fold_of = deal_folds(samples.units, samples.targets, training.folds) if training.folds > 1 else None
    folds = [] if fold_of is None else [fold_of == fold for fold in np.unique(fold_of)]
    *validating, fitting = runner.split(*(np.mean(~held_out) for held_out in folds), 1)
    figures: dict[str, Any] = {
        "method": training.method,
        "method_title": CLASSIFIERS[training.method].title,
        "samples": dict(zip(classes, np.bincount(samples.targets, minlength=len(classes)))),
        "notes": _cautions(samples, classes, units, folds, training.folds),
    }
    for note in figures["notes"]:
        runner.warn(note)
    predicted = np.zeros(len(samples), np.int64)
    for held_out, step in zip(folds, validating):
        learning, predicting = step.split(20, 1)
        estimator, _ = fit_estimator(learner, samples.take(~held_out), features, classes, learning)
        predicted[held_out] = estimator.predict_on(predicting, samples.features[held_out]).argmax(axis=1)
    if folds:
        figures |= classification_scores(confusion_matrix(samples.targets, predicted, len(classes)), classes)
        figures["validation"] = _describe_folds(samples, units, folds, predicted == samples.targets)
    estimator, importance = fit_estimator(learner, samples, features, classes, fitting)
    figures["importance"] = dict(sorted(zip(features, importance), key=lambda item: -item[1]))
    return estimator, figures


def _describe_folds(samples: Samples, units: Units, folds: list[np.ndarray], right: np.ndarray) -> dict[str, Any]:
    return {
        "by": units.kind,
        "units": len(np.unique(samples.units)),
        "folds": [
            {
                "groups": [units.names[unit] for unit in np.unique(samples.units[held_out]) if units.names[unit]],
                "samples": held_out.sum(),
                "accuracy": right[held_out].mean(),
            }
            for held_out in folds
        ],
    }


def _cautions(
    samples: Samples, classes: Sequence[str], units: Units, folds: list[np.ndarray], wanted: int
) -> list[str]:
    if not folds:
        return ["Cross-validation was turned off, so the accuracy of this model is unknown."]
    notes = []
    if len(folds) < wanted:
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
