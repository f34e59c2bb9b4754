"""Predictors that are made of other predictors, their `parts`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .base import Predictor, expect, require

# The score of a class that training never saw.
NEVER = -50.0


@dataclass(frozen=True)
class Softmax(Predictor):
    """Turns one part's scores into probabilities."""

    kind = "softmax"

    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        scores = self.parts[0].predict(features)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def check(self, features: int, outputs: int) -> None:
        (part,) = self.parts
        part.check(features, outputs)


@dataclass(frozen=True)
class Average(Predictor):
    kind = "average"

    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean([part.predict(features) for part in self.parts], axis=0))

    def check(self, features: int, outputs: int) -> None:
        require({"the parts of an average": len(self.parts) > 0})
        for part in self.parts:
            part.check(features, outputs)


@dataclass(frozen=True)
class Subset(Predictor):
    """Gives its one part only some of the features."""

    kind = "subset"

    columns: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.parts[0].predict(features.take(self.columns, axis=1))

    def check(self, features: int, outputs: int) -> None:
        expect(self.columns, np.int32, None)
        require(
            {"a subset's columns": len(self.columns) <= features and (self.columns >= 0) & (self.columns < features)}
        )
        (part,) = self.parts
        part.check(len(self.columns), outputs)


@dataclass(frozen=True)
class Gated(Predictor):
    """The first part says how likely bare ground is. The second shares out the rest among the plants."""

    kind = "gated"

    is_bare: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        ground, species = (part.predict(features) for part in self.parts)
        bare = self.is_bare > 0
        plants = np.where(bare, 0, species + 1e-12)
        plants *= ground[:, ~bare].sum(axis=1, keepdims=True) / plants.sum(axis=1, keepdims=True)
        return np.where(bare, ground, plants)

    def check(self, features: int, outputs: int) -> None:
        expect(self.is_bare, np.int32, outputs)
        require({"a gate's parts or classes": len(self.parts) == 2 and (self.is_bare == 0).any()})
        for part in self.parts:
            part.check(features, outputs)
