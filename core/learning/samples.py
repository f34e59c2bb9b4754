"""What a learner is given, and what it gives back."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..errors import SwardMapError
from ..runner import Runner
from ..spread import even_draw
from .folds import Units
from .predictors.affine import Affine
from .predictors.base import Predictor
from .tuning import Tuning

# More samples of a class take time and teach little.
MOST_OF_A_CLASS = 10_000
ALTERED_WEIGHT = 0.5
TEST_SHARE = 0.3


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

    @property
    def strata(self) -> np.ndarray:
        """What each fold should have a like share of: the classes, or the low and the high values."""
        return self.targets if self.class_count else (self.targets > np.median(self.targets)).astype(int)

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


@dataclass(frozen=True)
class Labelled:
    """Samples with the names of their features, classes and units."""

    samples: Samples
    features: list[str]
    classes: list[str]
    units: Units
    # With these, validation is on them and not by folds. `test_kind` is `test` or `split`.
    test: Samples | None = None
    test_kind: str = "test"

    def with_features(self, names: list[str]) -> Labelled:
        columns = [self.features.index(name) for name in names]
        samples = replace(self.samples, features=self.samples.features.take(columns, axis=1))
        test = self.test and replace(self.test, features=self.test.features.take(columns, axis=1))
        return replace(self, samples=samples, features=names, test=test)

    def split(self, seed: int) -> Labelled:
        """The crop study's: 30 % of each class's units are held out at random."""
        samples, chance = self.samples, np.random.RandomState(seed)
        units, firsts = np.unique(samples.units, return_index=True)
        by_class = (chance.permutation(units[samples.targets[firsts] == code]) for code in range(samples.class_count))
        held_out = np.isin(
            samples.units, np.concatenate([found[: round(TEST_SHARE * len(found))] for found in by_class])
        )
        if not held_out.any():
            raise SwardMapError("No class has two parcels or patches, so none can be held out. Label more.")
        return replace(self, samples=samples.take(~held_out), test=samples.take(held_out), test_kind="split")


class Fitted(NamedTuple):
    predictor: Predictor
    # For each feature, adding up to 1. None where the method has no measure of its own.
    importance: np.ndarray | None
    # What the learner settled on, where it had a choice.
    choice: str = ""
    # Figures about that choice, for the report.
    details: dict[str, Any] | None = None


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

        warnings.filterwarnings("ignore", module=r"sklearn\..*", message=".*([cC]onverge|terminated early)")
        # Folds run side by side already, and a sum that is split over threads rounds differently.
        with threadpool_limits(1, "openmp"):
            return self.fit_here(samples)
