"""Regularised logistic regression. It cannot memorise one day's colours, so it carries over well."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import LogisticRegression

from .affine import Scaling
from .composites import NEVER, Softmax
from .samples import Fitted, Samples, SingleTask, as_shares

# Against a loss that is the weighted mean over the samples.
PENALTY = 0.003


class Logistic(SingleTask):
    def fit_here(self, samples: Samples) -> Fitted:
        samples = samples.balanced()
        scaling = Scaling.of(samples.features, samples.weights)
        fitted = LogisticRegression(C=1 / (PENALTY * len(samples)), max_iter=500, tol=1e-3 / 4)
        fitted.fit(scaling(samples.features), samples.targets, samples.weights)
        return from_logistic(fitted, scaling, samples.class_count)


def from_logistic(fitted: LogisticRegression, scaling: Scaling, class_count: int) -> Fitted:
    weights, intercepts = np.zeros((class_count, len(scaling.means))), np.full(class_count, NEVER)
    intercepts[fitted.classes_] = 0
    # With two classes, scikit-learn scores only the second.
    scored = fitted.classes_[-len(fitted.coef_) :]
    weights[scored], intercepts[scored] = fitted.coef_, fitted.intercept_
    return Fitted(Softmax((scaling.folded_into(weights, intercepts),)), as_shares(np.abs(weights).sum(axis=0)))
