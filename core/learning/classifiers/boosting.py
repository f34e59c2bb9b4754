"""Gradient-boosted trees, fitted by scikit-learn."""

from __future__ import annotations

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ..predictors.composites import NEVER, Softmax
from ..predictors.trees import Tree, Trees
from ..samples import Fitted, Samples, SingleTask, as_shares

BINS = 63


class Boosting(SingleTask):
    def fit_here(self, samples: Samples) -> Fitted:
        samples = samples.balanced()
        edges, binned = _bin(samples.features)
        fitted = HistGradientBoostingClassifier(
            max_iter=60,
            learning_rate=0.15,
            max_depth=4,
            min_samples_leaf=int(np.clip(len(samples) // 20, 1, 20)),
            l2_regularization=1.0,
            early_stopping=False,
            random_state=self.tuning.seed,
        )
        return from_boosting(fitted.fit(binned, samples.targets, samples.weights), edges, samples.class_count)


def _bin(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's own binning takes longer than its fitting when there are weights, and differs between versions."""
    ordered = np.sort(features.T).astype(np.float64)
    ranks = np.linspace(0, len(features) - 2, BINS + 2)[1:-1].round().astype(int)
    edges = (ordered[:, ranks] + ordered[:, ranks + 1]) / 2
    return edges, np.column_stack([np.searchsorted(edge, column) for edge, column in zip(edges, features.T)])


def from_boosting(fitted: HistGradientBoostingClassifier, edges: np.ndarray, class_count: int) -> Fitted:
    """`edges` has the upper limit of each bin of each feature."""
    scored = fitted.classes_[-fitted.n_trees_per_iteration_ :]
    start = np.full((1, class_count), NEVER)
    start[0, fitted.classes_] = 0
    start[0, scored] = np.ravel(fitted._baseline_prediction)
    leaf = np.array([-1])
    trees, gains = [Tree(leaf, np.zeros(1), leaf, leaf, start)], np.zeros(len(edges))
    for iteration in fitted._predictors:
        for output, predictor in zip(scored, iteration):
            nodes = predictor.nodes
            splits, feature = nodes["is_leaf"] == 0, nodes["feature_idx"].astype(int)
            value = np.zeros((len(nodes), class_count))
            value[:, output] = nodes["value"]
            threshold = edges[feature, nodes["num_threshold"].clip(0, BINS - 1).astype(int)]
            left = np.where(splits, nodes["left"].astype(int), -1)
            trees.append(Tree(feature, threshold, left, nodes["right"].astype(int), value))
            np.add.at(gains, feature[splits], nodes["gain"][splits])
    return Fitted(Softmax((Trees.of(trees),)), as_shares(gains))
