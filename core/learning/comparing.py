"""Classifiers side by side on the same held-out samples, with families of features added one at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, product
from typing import Any

from ..runner import Runner
from .classifiers import make_learner
from .samples import Labelled
from .training import Training, validate_classifier


def compare_classifiers(
    labelled: Labelled, methods: Sequence[str], families: Mapping[str, list[str]], training: Training, runner: Runner
) -> dict[str, Any]:
    """The top level has the figures of the best method on all features."""
    stages = dict(zip(families, accumulate(families.values())))
    results: dict[str, dict[str, Any]] = {method: {} for method in methods}
    for (method, family), step in zip(product(methods, stages), runner.split(*[1] * (len(methods) * len(stages)))):
        features = [name for name in labelled.features if name in stages[family]]
        learner = make_learner(method, training.tuning)
        results[method][family] = validate_classifier(
            labelled.with_features(features), replace(training, method=method), learner, step
        )
    on_all = {method: found[list(stages)[-1]] for method, found in results.items()}
    best = max(on_all.values(), key=lambda figures: figures["overall_accuracy"])
    for note in best["notes"]:
        runner.warn(note)
    kept = ("overall_accuracy", "kappa", "producers_accuracy", "users_accuracy")
    by_family = {
        family: {
            "features": len(names),
            "methods": {method: {key: results[method][family][key] for key in kept} for method in methods},
        }
        for family, names in stages.items()
    }
    return {**best, "methods": on_all, "families": by_family}
