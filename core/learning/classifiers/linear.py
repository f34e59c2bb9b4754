"""Regularised logistic regression. It cannot memorise one day's colours, so it carries over well.

It is fitted here, because scikit-learn's parameter for the penalty changes its name and meaning between versions.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ...task_context import checkpoint
from ..predictors.affine import Scaling
from ..predictors.composites import NEVER, Softmax
from ..samples import Fitted, Samples, SingleTask, as_shares

# Against a loss that is the weighted mean over the samples.
PENALTY = 0.003


class Logistic(SingleTask):
    def fit_here(self, samples: Samples) -> Fitted:
        return fit_logistic(samples.balanced())


def fit_logistic(samples: Samples, tolerance: float = 2.5e-4) -> Fitted:
    scaling = Scaling.of(samples.features, samples.weights)
    present, targets = np.unique(samples.targets, return_inverse=True)
    scaled, shares = scaling(samples.features), samples.weights / samples.weights.sum()
    wanted = np.eye(len(present))[:, targets] * shares

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        intercepts, weights = np.hsplit(flat.reshape(len(present), -1), [1])
        logs = log_softmax(weights @ scaled.T + intercepts, axis=0)
        errors = np.exp(logs) * shares - wanted
        gradient = np.column_stack([errors.sum(axis=1), errors @ scaled + PENALTY * weights])
        return PENALTY / 2 * np.sum(weights**2) - np.sum(wanted * logs), gradient.ravel()

    start, options = np.zeros(len(present) * (scaled.shape[1] + 1)), {"maxiter": 500, "gtol": tolerance, "ftol": 0}
    found = np.zeros((samples.class_count, scaled.shape[1] + 1))
    found[:, 0] = NEVER
    found[present] = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x.reshape(
        len(present), -1
    )
    return Fitted(
        Softmax((scaling.folded_into(found[:, 1:], found[:, 0]),)), as_shares(np.abs(found[:, 1:]).sum(axis=0))
    )
