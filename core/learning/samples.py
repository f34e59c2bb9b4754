"""What a learner is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..runner import Runner
from .folds import Units
from .predictor import Predictor


@dataclass(frozen=True)
class Samples:
    features: np.ndarray
    # Places in the list of classes.
    targets: np.ndarray
    class_count: int
    # Rows of one unit always share a fold.
    units: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: np.ndarray) -> Samples:
        return replace(self, features=self.features[rows], targets=self.targets[rows], units=self.units[rows])


@dataclass(frozen=True)
class Labelled:
    """Samples with the names of their features, classes and units."""

    samples: Samples
    features: list[str]
    classes: list[str]
    units: Units


class Fitted(NamedTuple):
    predictor: Predictor
    # For each feature, adding up to 1.
    importance: np.ndarray


class Learner(Protocol):
    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        """The features have no gaps. Some classes may have no sample."""
