"""Grid search. It is a learner itself, so validation repeats the search inside every fold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Callable

import numpy as np

from ..runner import Runner
from .samples import Fitted, Samples
from .validation import inner_folds, out_of_fold


@dataclass(frozen=True)
class GridSearch:
    # A dataclass whose `grid` has the values to try for some of its fields.
    learner: Any

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        grid, folds = self.learner.grid, inner_folds(samples)
        if folds is None:
            return self.learner.fit(samples, runner)
        trying, fitting = runner.split(2 * len(candidates_of(self.learner)), 1)
        best, scores = best_candidate(self.learner, samples, folds, merit, trying)
        search = {"grid": grid, "scores": scores.reshape([len(values) for values in grid.values()]), "best": best}
        choice = ", ".join(f"{name} = {value}" for name, value in best.items())
        return replace(self.learner, **best).fit(samples, fitting)._replace(choice=choice, details={"search": search})


def best_candidate(
    learner: Any, samples: Samples, folds: np.ndarray, score: Callable[[Samples, np.ndarray], float], runner: Runner
) -> tuple[dict[str, Any], np.ndarray]:
    """The first of the best settings in the learner's grid, and every setting's score out of fold."""
    candidates = candidates_of(learner)
    steps = zip(candidates, runner.split(*[1] * len(candidates)))
    scores = np.array(
        [score(samples, out_of_fold(replace(learner, **values), samples, folds, step)) for values, step in steps]
    )
    return candidates[int(np.nan_to_num(scores, nan=-np.inf).argmax())], scores


def candidates_of(learner: Any) -> list[dict[str, Any]]:
    grid = getattr(learner, "grid", {})
    return [dict(zip(grid, values)) for values in product(*grid.values())]


def merit(samples: Samples, predicted: np.ndarray) -> float:
    """The accuracy, or for values the negative of the mean squared error."""
    if samples.class_count:
        return float(np.mean(predicted.argmax(axis=1) == samples.targets))
    return -float(np.mean((predicted[:, 0] - samples.targets) ** 2))
