"""The Model: a fitted estimator, and how to use it on a table of objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..features.columns import is_shape
from ..learning.estimator import Estimator
from ..runner import Runner
from ..table import Table
from ..values import names_at


@dataclass(frozen=True)
class Model:
    estimator: Estimator
    method: str


def was_measured(features: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The rows that have something to go by. An object with no valid pixel has only a shape, and counts of 0."""
    telling = [not is_shape(name) and not name.endswith(("_count", "_cnt")) for name in names]
    return np.asarray(~np.isnan(features[:, telling] if any(telling) else features).all(axis=1))


def classify_table(estimator: Estimator, table: Table, runner: Runner) -> Table:
    """The columns `class` and `confidence`."""
    features = table.matrix(estimator.features)
    measured = was_measured(features, estimator.features)
    probabilities = estimator.predict_on(runner, features)
    codes = np.where(measured, probabilities.argmax(axis=1), -1)
    confidence = np.where(measured, probabilities.max(axis=1).clip(0, 1).round(9), np.nan)
    return Table({"class": names_at(estimator.classes, codes), "confidence": confidence})
