"""The wetland and crop studies' support vector machine, nearest neighbours and decision tree."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ...errors import SwardMapError
from ..predictors.affine import Scaling
from ..predictors.kernel_machines import Duels, KernelSum, Neighbours
from ..predictors.trees import Trees
from ..samples import Fitted, Samples, SingleTask
from .forest import tree_of

# Its time grows with the square of the samples.
MOST_FOR_SVM = 50_000


@dataclass(frozen=True)
class SupportVectors(SingleTask):
    C: float = 10.0
    # 0 stands for one over the number of features.
    gamma: float = 0.0
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {
        "C": (0.1, 1.0, 10.0, 100.0, 1000.0),
        "gamma": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0),
    }

    def fit_here(self, samples: Samples) -> Fitted:
        require_few_for_svm(samples)
        scaling, gamma = Scaling.of(samples.features), self.gamma or 1 / samples.features.shape[1]
        fitted = SVC(C=self.C, gamma=gamma).fit(scaling(samples.features), samples.targets)
        return Fitted(scaling.before(from_svc(fitted, gamma, samples.class_count)), None)


def require_few_for_svm(samples: Samples) -> None:
    if len(samples) > MOST_FOR_SVM:
        raise SwardMapError(
            f"There are {len(samples):,} samples, and a support vector machine takes at most {MOST_FOR_SVM:,}. "
            "Use a random forest, or a selection of them."
        )


def from_svc(fitted: SVC, gamma: float, class_count: int) -> Duels:
    pairs = list(combinations(range(len(fitted.classes_)), 2))
    owners = np.repeat(np.arange(len(fitted.classes_)), fitted.n_support_)
    dual = fitted.dual_coef_
    coefficients = np.array(
        [dual[second - 1] * (owners == first) + dual[first] * (owners == second) for first, second in pairs]
    )
    # With two classes, scikit-learn turns the signs round.
    sign = -1 if len(pairs) == 1 else 1
    scores = KernelSum(fitted.support_vectors_, sign * coefficients, sign * fitted.intercept_, np.array([gamma, 0.0]))
    return Duels(fitted.classes_[np.array(pairs)].astype(np.int32), np.array([class_count], np.int32), (scores,))


@dataclass(frozen=True)
class NearestNeighbours(SingleTask):
    k: int = 5
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"k": (1, 3, 5, 9, 15, 25)}

    def fit_here(self, samples: Samples) -> Fitted:
        scaling, count = Scaling.of(samples.features), np.array([min(self.k, len(samples))], np.int32)
        answers = np.eye(samples.class_count)[samples.targets]
        return Fitted(scaling.before(Neighbours(scaling(samples.features), answers, count)), None)


@dataclass(frozen=True)
class DecisionTree(SingleTask):
    depth: int = 64
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"depth": (2, 3, 5, 8, 12, 64)}

    def fit_here(self, samples: Samples) -> Fitted:
        fitted = DecisionTreeClassifier(max_depth=self.depth, random_state=self.tuning.seed)
        fitted.fit(samples.features, samples.targets)
        tree = tree_of(fitted.tree_, fitted.classes_, samples.class_count, 1)
        return Fitted(Trees.of([tree]), fitted.feature_importances_)
