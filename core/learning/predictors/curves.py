"""Predictors that bend: a logarithm before another predictor, and a small neural network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .base import Predictor, expect, require


@dataclass(frozen=True)
class Logarithm(Predictor):
    """Its one part, on the logarithms of the features. A value below the floor counts as the floor."""

    kind = "logarithm"

    floors: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.parts[0].predict(np.log(np.maximum(features, self.floors)))

    def check(self, features: int, outputs: int) -> None:
        expect(self.floors, np.float64, features)
        require({"a logarithm's floors": self.floors > 0})
        (part,) = self.parts
        part.check(features, outputs)


@dataclass(frozen=True)
class Network(Predictor):
    """Layers in a row, with an activation between them."""

    kind = "network"

    # The outputs of each layer but the last.
    widths: np.ndarray
    # 0 for the rectifier, 1 for the hyperbolic tangent.
    activation: np.ndarray
    parts: tuple[Predictor, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        for layer in self.parts[:-1]:
            features = np.tanh(layer.predict(features)) if self.activation[0] else layer.predict(features).clip(0)
        return self.parts[-1].predict(features)

    def check(self, features: int, outputs: int) -> None:
        expect(self.widths, np.int32, len(self.parts) - 1)
        expect(self.activation, np.int32, 1)
        require({"a network's widths": (self.widths > 0) & (self.widths <= 1024)})
        sizes = [features, *self.widths.tolist(), outputs]
        for layer, before, after in zip(self.parts, sizes, sizes[1:]):
            layer.check(before, after)
