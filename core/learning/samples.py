"""What a learner is given, and what it gives back."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..runner import Runner
from .affine import Affine
from .folds import Units
from .methods import Tuning
from .predictor import Predictor

# More samples of a class take time and teach little.
MOST_OF_A_CLASS = 10_000
ALTERED_WEIGHT = 0.5


@dataclass(frozen=True)
class Samples:
    features: np.ndarray
    # Places in the list of classes, or values when `class_count` is 0.
    targets: np.ndarray
    class_count: int
    # Rows of one unit always share a fold.
    units: np.ndarray
    # The labelled area of a segment, or 1.
    weights: np.ndarray
    # The same features under other conditions. They are trained on, and never scored.
    altered: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: np.ndarray) -> Samples:
        altered = None if self.altered is None else self.altered[rows]
        return Samples(
            self.features[rows], self.targets[rows], self.class_count, self.units[rows], self.weights[rows], altered
        )

    def with_altered(self) -> Samples:
        """The altered samples as rows of their own."""
        if self.altered is None:
            return self
        features, weights = (
            np.vstack([self.features, self.altered]),
            np.append(self.weights, ALTERED_WEIGHT * self.weights),
        )
        return Samples(features, np.tile(self.targets, 2), self.class_count, np.tile(self.units, 2), weights)

    def balanced(self) -> Samples:
        """Each class weighs the root of its total, halfway between ignoring a rare class and inflating it."""
        weights = np.minimum(self.weights, np.percentile(self.weights, 99))
        totals, counts = np.bincount(self.targets, weights), np.bincount(self.targets)
        fewer = replace(self, weights=weights).take(even_draw(len(self)) * counts[self.targets] < MOST_OF_A_CLASS)
        weights = (
            fewer.weights * np.sqrt(totals[fewer.targets]) / np.bincount(fewer.targets, fewer.weights)[fewer.targets]
        )
        return replace(fewer, weights=weights / weights.mean())


def even_draw(count: int) -> np.ndarray:
    """Numbers from 0 to 1 that are spread evenly over any stretch of rows, and are always the same."""
    return np.arange(count) * 0.6180339887498949 % 1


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
    # What the learner settled on, where it had a choice.
    choice: str = ""


def as_shares(amounts: np.ndarray) -> np.ndarray:
    return np.asarray(amounts / (amounts.sum() or 1))


class Learner(Protocol):
    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        """The features have no gaps. Some classes may have no sample."""


@dataclass(frozen=True)
class SingleTask(ABC):
    """A learner that makes one call to a library. It runs as a task, so that a cancel need not wait for it."""

    tuning: Tuning

    @abstractmethod
    def fit_here(self, samples: Samples) -> Fitted: ...

    def fit(self, samples: Samples, runner: Runner) -> Fitted:
        if samples.class_count and len(np.unique(samples.targets)) == 1:
            features = samples.features.shape[1]
            certain = np.eye(samples.class_count)[samples.targets[0]]
            return Fitted(Affine(np.zeros((samples.class_count, features)), certain), np.zeros(features))
        return next(runner.map(self._fit_alone, [samples]))

    def _fit_alone(self, samples: Samples) -> Fitted:
        from threadpoolctl import threadpool_limits

        warnings.filterwarnings("ignore", module=r"sklearn\..*", message=".*[cC]onverge")
        # Folds run side by side already, and a sum that is split over threads rounds differently.
        with threadpool_limits(1, "openmp"):
            return self.fit_here(samples)
