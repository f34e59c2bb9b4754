"""Learners that are made of other learners."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...runner import Runner
from ..predictors.composites import Average, Gated, Subset
from ..samples import Fitted, Learner, Samples
from ..scores.classes import classification_scores, confusion_matrix
from ..tuning import Tuning
from ..validation import inner_folds, out_of_fold
from . import CLASSIFIERS, make_learner

# A later, less simple method must beat an earlier one by this much macro F1.
WORTHWHILE = 0.01


@dataclass(frozen=True)
class Blend:
    """The mean of logistic regression, which carries over, and boosting, which finds thresholds."""

    tuning: Tuning

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        steps = zip(("linear", "boosting"), runner.split(1, 3))
        fits = [make_learner(name, self.tuning).fit(samples, step) for name, step in steps]
        return Fitted(
            Average(tuple(fit.predictor for fit in fits)),
            np.mean([fit.importance for fit in fits if fit.importance is not None], axis=0),
        )


@dataclass(frozen=True)
class Auto:
    """Compares methods on folds of the samples that it is given, so the choice is validated along with the rest."""

    tuning: Tuning

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        candidates = ("linear", "boosting", "blend", "random_forest")
        *trials, fitting = runner.split(1, 2, 3, 2, 2)
        best, best_score = "blend", -np.inf
        if (folds := inner_folds(samples)) is not None:
            quick = self.tuning._replace(trees=min(self.tuning.trees, 100), search=False)
            for name, step in zip(candidates, trials):
                predicted = out_of_fold(make_learner(name, quick), samples, folds, step).argmax(axis=1)
                matrix = confusion_matrix(samples.targets, predicted, samples.class_count)
                score = classification_scores(matrix, [""] * samples.class_count)["macro_f1"]
                if score > best_score + WORTHWHILE:
                    best, best_score = name, score
        return make_learner(best, self.tuning).fit(samples, fitting)._replace(choice=CLASSIFIERS[best].title)


@dataclass(frozen=True)
class GroundFirst:
    """Tells ground from plants by a segment's own colour, and the plants apart by everything.

    With context in the first question too, the soil around and between leaves is taken for plant.
    """

    learner: Learner
    own_colour: tuple[int, ...]
    for_species: tuple[int, ...]
    greenness: int
    plant_threshold: float

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        grounding, naming = runner.split(1, 5)
        species = self._fit_on(self.for_species, samples, naming)
        is_bare = self._bare_classes(samples)
        if not is_bare.any():
            return species
        ground = self._fit_on(self.own_colour, samples, grounding)
        return species._replace(predictor=Gated(is_bare.astype(np.int32), (ground.predictor, species.predictor)))

    def _bare_classes(self, samples: Samples) -> np.ndarray:
        greenness = np.full(samples.class_count, np.nan)
        for code in np.unique(samples.targets):
            greenness[code] = np.median(samples.features[samples.targets == code, self.greenness])
        greenest = np.nanmax(greenness)
        return np.asarray((greenness < min(greenest / 2, 1.5 * self.plant_threshold)) & (greenest > 0))

    def _fit_on(self, columns: tuple[int, ...], samples: Samples, runner: Runner) -> Fitted:
        chosen = np.array(columns, np.int32)
        fitted = self.learner.fit(replace(samples, features=samples.features.take(chosen, axis=1)), runner)
        importance = (
            None if fitted.importance is None else np.bincount(chosen, fitted.importance, samples.features.shape[1])
        )
        return fitted._replace(predictor=Subset(chosen, (fitted.predictor,)), importance=importance)
