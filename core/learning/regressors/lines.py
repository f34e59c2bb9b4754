"""Linear models of a value. With a few dozen samples they often beat anything more flexible."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...runner import Runner
from ..predictors.affine import Affine, Scaling
from ..predictors.base import Predictor
from ..predictors.composites import Subset
from ..predictors.curves import Logarithm
from ..samples import Fitted, Samples, as_shares


@dataclass(frozen=True)
class HeightLine:
    """Least squares on one feature. `form` is `height`, `height_origin` or `log_height`."""

    column: int
    form: str

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        heights = samples.features[:, self.column].astype(np.float64)
        floor = heights[heights > 0].min(initial=1.0) / 2
        x = np.log(np.maximum(heights, floor)) if self.form == "log_height" else heights
        design = np.column_stack([x, np.full(len(x), self.form != "height_origin")])
        slope, intercept = np.linalg.lstsq(design, samples.targets, rcond=None)[0]
        line: Predictor = Affine(np.array([[slope]]), np.array([intercept]))
        if self.form == "log_height":
            line = Logarithm(np.array([floor]), (line,))
        importance = np.eye(samples.features.shape[1])[self.column]
        details = {"equation": {"form": self.form, "slope": slope, "intercept": intercept}}
        return Fitted(Subset(np.array([self.column], np.int32), (line,)), importance, details=details)


@dataclass(frozen=True)
class Ridge:
    """On all features."""

    penalty: float = 0.03
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"penalty": (1.0, 0.1, 0.01, 0.0001)}

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        scaling = Scaling.of(samples.features)
        scaled, mean = scaling(samples.features), samples.targets.mean()
        gram = scaled.T @ scaled / len(samples) + self.penalty * np.eye(scaled.shape[1])
        weights = np.linalg.solve(gram, scaled.T @ (samples.targets - mean) / len(samples))
        return Fitted(scaling.folded_into(weights[None], np.array([mean])), as_shares(np.abs(weights)))
