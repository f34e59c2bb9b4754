"""Normal Bayes, as in OpenCV: a Gaussian with a full covariance for each class, and no priors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..predictors.affine import Scaling
from ..predictors.composites import Softmax
from ..predictors.gaussians import Gaussians
from ..samples import Fitted, Samples, SingleTask

LEAST_VARIANCE = 1.1920929e-7


@dataclass(frozen=True)
class NormalBayes(SingleTask):
    """On scaled features, so that the floor on a variance does not depend on their units."""

    shrinkage: float = 0.0
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"shrinkage": (0.0, 0.01, 0.1, 0.3, 0.6)}

    def fit_here(self, samples: Samples) -> Fitted:
        scaling, classes, count = Scaling.of(samples.features), samples.class_count, samples.features.shape[1]
        scaled = scaling(samples.features)
        means, whitenings, logs = np.zeros((classes, count)), np.zeros((classes, count, count)), np.full(classes, 1e300)
        for code in np.unique(samples.targets):
            members = scaled[samples.targets == code]
            means[code] = members.mean(axis=0)
            covariance = (members - means[code]).T @ (members - means[code]) / max(len(members) - 1, 1)
            variances, axes = np.linalg.eigh((1 - self.shrinkage) * covariance + self.shrinkage * np.eye(count))
            variances = variances.clip(LEAST_VARIANCE)
            whitenings[code], logs[code] = axes / np.sqrt(variances), np.log(variances).sum()
        return Fitted(scaling.before(Softmax((Gaussians(means, whitenings, logs),))), None)
