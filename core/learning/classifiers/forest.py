"""The clover study's random forest: ranger's defaults, fitted by scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ...runner import Runner
from ..predictors.trees import Tree, Trees
from ..samples import Fitted, Samples, as_shares
from ..tuning import Tuning

# Samples times trees in one task: about half a second, so that a cancel is noticed.
WORK_PER_TASK = 100_000


@dataclass(frozen=True)
class RandomForest:
    tuning: Tuning
    # Times the root of the number of features, which gives those that each split chooses from.
    breadth: float = 1.0
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"breadth": (0.5, 1.0, 2.0)}

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        at_once = int(np.clip(WORK_PER_TASK // len(samples), 1, 50))
        groves = [(first, min(at_once, self.tuning.trees - first)) for first in range(0, self.tuning.trees, at_once)]
        grown = list(runner.map(partial(_grow, self, samples), groves))
        importance = np.sum([importance * len(trees) for trees, importance in grown], axis=0)
        return Fitted(Trees.of([tree for trees, _ in grown for tree in trees]), as_shares(importance))


def _grow(forest: RandomForest, samples: Samples, grove: tuple[int, int]) -> tuple[list[Tree], np.ndarray]:
    (first, count), tuning, features = grove, forest.tuning, samples.features.shape[1]
    seed = int(np.random.SeedSequence([tuning.seed, first]).generate_state(1)[0])
    fitted = RandomForestClassifier(
        count, max_features=int(np.clip(forest.breadth * np.sqrt(features), 1, features)), random_state=seed
    )
    fitted.fit(samples.features, samples.targets)
    return trees_of(fitted, samples.class_count, tuning.trees), fitted.feature_importances_


def trees_of(fitted: RandomForestClassifier, class_count: int, forest_size: int) -> list[Tree]:
    return [tree_of(estimator.tree_, fitted.classes_, class_count, forest_size) for estimator in fitted.estimators_]


def tree_of(tree: Any, classes: np.ndarray | None, class_count: int, forest_size: int) -> Tree:
    """From scikit-learn's tree. One that predicts a value has no classes."""
    value = tree.value[:, 0]
    if classes is not None:
        counts, value = value, np.zeros((tree.node_count, class_count))
        value[:, classes] = counts / counts.sum(axis=1, keepdims=True)
    feature, threshold, left, right = (
        column.copy() for column in (tree.feature, tree.threshold, tree.children_left, tree.children_right)
    )
    return Tree(feature, threshold, left, right, value / forest_size)
