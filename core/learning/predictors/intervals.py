"""Predictors of a value with its 90 % prediction interval: the outputs prediction, lower and upper."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .base import Predictor, expect, require

COVERAGE = 0.9
UNBOUNDED = 1e30


@dataclass(frozen=True)
class Line(Predictor):
    """A least-squares line on one feature. The interval widens away from the mean of the data."""

    kind = "line"

    # Intercept and slope.
    coefficients: np.ndarray
    # The interval's half-width squared is a + b × (x − centre)². These are a, b and the centre.
    spread: np.ndarray
    bounds: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        x = features.astype(np.float64)
        half_width = np.sqrt(self.spread[0] + self.spread[1] * (x - self.spread[2]) ** 2)
        return np.clip(self.coefficients[0] + self.coefficients[1] * x + half_width * [0, -1, 1], *self.bounds)

    def check(self, features: int, outputs: int) -> None:
        expect(self.coefficients, np.float64, 2)
        expect(self.spread, np.float64, 3)
        expect(self.bounds, np.float64, 2)
        require({"a line's sizes": (features, outputs) == (1, 3) and self.spread[:2] >= 0})


@dataclass(frozen=True)
class Banded(Predictor):
    """Its one part's value, with an interval that is read off between knots."""

    kind = "banded"

    knots: np.ndarray
    # At each knot, the distances from the prediction to the lower and to the upper end.
    offsets: np.ndarray
    bounds: np.ndarray
    parts: tuple[Predictor, ...]

    @staticmethod
    def from_errors(
        part: Predictor, predicted: np.ndarray, observed: np.ndarray, bounds: tuple[float, float]
    ) -> Banded:
        """From out-of-fold predictions. With enough of them, the interval follows how errors grow with the value."""
        groups = np.array_split(np.argsort(predicted, kind="stable"), int(np.clip(len(predicted) // 60, 1, 6)))
        offsets = []
        for rows in groups:
            # A little past the plain quantiles, as a new error falls outside n earlier ones 2 times in n + 1.
            tail = max(0.0, (1 - COVERAGE) / 2 - COVERAGE / max(len(rows) - 1, 1))
            low, high = np.quantile(observed[rows] - predicted[rows], [tail, 1 - tail])
            offsets.append((min(low, 0), max(high, 0)))
        knots = np.array([np.median(predicted[rows]) for rows in groups], np.float64)
        return Banded(knots, np.array(offsets, np.float64), np.array(bounds, np.float64), (part,))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.around(self.parts[0].predict(features)[:, 0])

    def around(self, values: np.ndarray) -> np.ndarray:
        values = np.clip(values, *self.bounds)
        ends = (values + np.interp(values, self.knots, offsets) for offsets in self.offsets.T)
        return np.clip(np.column_stack([values, *ends]), *self.bounds)

    def check(self, features: int, outputs: int) -> None:
        expect(self.knots, np.float64, None)
        expect(self.offsets, np.float64, len(self.knots), 2)
        expect(self.bounds, np.float64, 2)
        require({"a band's sizes": len(self.knots) > 0 and outputs == 3})
        (part,) = self.parts
        part.check(features, 1)
