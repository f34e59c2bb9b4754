"""The clover study's random forest: ranger's defaults, fitted by scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..runner import Runner
from .methods import Tuning
from .samples import Fitted, Samples, as_shares
from .trees import Tree, Trees

# Samples times trees in one task: about half a second, so that a cancel is noticed.
WORK_PER_TASK = 100_000


@dataclass(frozen=True)
class RandomForest:
    tuning: Tuning

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        at_once = int(np.clip(WORK_PER_TASK // len(samples), 1, 50))
        groves = [(first, min(at_once, self.tuning.trees - first)) for first in range(0, self.tuning.trees, at_once)]
        grown = list(runner.map(partial(_grow, self.tuning, samples), groves))
        importance = np.sum([importance * len(trees) for trees, importance in grown], axis=0)
        return Fitted(Trees.of([tree for trees, _ in grown for tree in trees]), as_shares(importance))


def _grow(tuning: Tuning, samples: Samples, grove: tuple[int, int]) -> tuple[list[Tree], np.ndarray]:
    first, count = grove
    seed = int(np.random.SeedSequence([tuning.seed, first]).generate_state(1)[0])
    fitted = RandomForestClassifier(count, max_features="sqrt", random_state=seed)
    fitted.fit(samples.features, samples.targets)
    return trees_of(fitted, samples.class_count, tuning.trees), fitted.feature_importances_


def trees_of(fitted: RandomForestClassifier, class_count: int, forest_size: int) -> list[Tree]:
    trees = []
    for tree in (estimator.tree_ for estimator in fitted.estimators_):
        counts = tree.value[:, 0]
        value = np.zeros((tree.node_count, class_count))
        value[:, fitted.classes_] = counts / counts.sum(axis=1, keepdims=True) / forest_size
        columns = (tree.feature, tree.threshold, tree.children_left, tree.children_right)
        trees.append(Tree(*(column.copy() for column in columns), value))  # type: ignore[call-arg]
    return trees
