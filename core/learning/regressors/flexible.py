"""The biomass study's neural network, support vector regression and random forest, with its grids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from ..classifiers.classic import require_few_for_svm
from ..classifiers.forest import tree_of
from ..predictors.affine import Affine, Scaling
from ..predictors.curves import Network
from ..predictors.kernel_machines import KernelSum
from ..predictors.trees import Trees
from ..samples import Fitted, Samples, SingleTask

HIDDEN = (16, 16)
DEGREES = {"rbf": 0, "linear": 1, "poly": 3}


def _standardised(samples: Samples) -> tuple[Scaling, np.ndarray, float, float]:
    """The target too, so that the grids mean the same in g/m² and in kg/ha."""
    mean, spread = float(samples.targets.mean()), float(samples.targets.std()) or 1.0
    return Scaling.of(samples.features), (samples.targets - mean) / spread, mean, spread


@dataclass(frozen=True)
class NeuralNetwork(SingleTask):
    activation: str = "relu"
    solver: str = "adam"
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"activation": ("relu", "tanh"), "solver": ("adam", "lbfgs")}

    def fit_here(self, samples: Samples) -> Fitted:
        scaling, targets, mean, spread = _standardised(samples)
        options = {"alpha": 3.0, "learning_rate_init": 0.01, "max_iter": 150, "random_state": self.tuning.seed}
        fitted = MLPRegressor(hidden_layer_sizes=HIDDEN, activation=self.activation, solver=self.solver, **options)
        return Fitted(scaling.before(from_network(fitted.fit(scaling(samples.features), targets), mean, spread)), None)


def from_network(fitted: MLPRegressor, mean: float, spread: float) -> Network:
    *hidden, last = (Affine(weights.T, biases) for weights, biases in zip(fitted.coefs_, fitted.intercepts_))
    last = Affine(spread * last.weights, spread * last.intercepts + mean)
    return Network(np.array(HIDDEN, np.int32), np.array([fitted.activation == "tanh"], np.int32), (*hidden, last))


@dataclass(frozen=True)
class SupportVectorRegression(SingleTask):
    kernel: str = "rbf"
    C: float = 10.0
    # The study's penalties are on a target with a spread near 100, and are divided by that here.
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"kernel": ("linear", "rbf", "poly"), "C": (10.0, 100.0, 1000.0)}

    def fit_here(self, samples: Samples) -> Fitted:
        require_few_for_svm(samples)
        scaling, targets, mean, spread = _standardised(samples)
        gamma = 1.0 if self.kernel == "linear" else 1 / samples.features.shape[1]
        fitted = SVR(kernel=self.kernel, C=self.C / 100, gamma=gamma, max_iter=100 * len(samples))
        return Fitted(scaling.before(from_svr(fitted.fit(scaling(samples.features), targets), mean, spread)), None)


def from_svr(fitted: SVR, mean: float, spread: float) -> KernelSum:
    shape = np.array([fitted.gamma, DEGREES[fitted.kernel]], np.float64)
    return KernelSum(fitted.support_vectors_, spread * fitted.dual_coef_, spread * fitted.intercept_ + mean, shape)


@dataclass(frozen=True)
class ForestRegression(SingleTask):
    trees: int = 100
    depth: int = 10
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"trees": (20, 100), "depth": (5, 7, 8, 10, 20)}

    def fit_here(self, samples: Samples) -> Fitted:
        fitted = RandomForestRegressor(self.trees, max_depth=self.depth, random_state=self.tuning.seed)
        return Fitted(from_forest(fitted.fit(samples.features, samples.targets)), fitted.feature_importances_)


def from_forest(fitted: RandomForestRegressor) -> Trees:
    return Trees.of([tree_of(estimator.tree_, None, 0, len(fitted.estimators_)) for estimator in fitted.estimators_])
