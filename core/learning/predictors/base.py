"""What every fitted predictor is: a few arrays, and a way to predict from them without scikit-learn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np


class InconsistentError(ValueError):
    """A predictor's arrays do not fit together."""


@dataclass(frozen=True)
class Predictor(ABC):
    """Its fields are what a model file stores: arrays, and perhaps `parts`, a tuple of predictors."""

    kind: ClassVar[str]

    @abstractmethod
    def predict(self, features: np.ndarray) -> np.ndarray:
        """From float32 (row, feature) without gaps, to (row, output): class probabilities, or one value."""

    @abstractmethod
    def check(self, features: int, outputs: int) -> None:
        """Raise InconsistentError unless `predict` is safe. Kernels do not check bounds."""


def expect(array: np.ndarray, dtype: type, *shape: int | None) -> None:
    """None stands for any length."""
    fits = array.ndim == len(shape) and all(size in (None, actual) for size, actual in zip(shape, array.shape))
    if not fits or array.dtype != dtype or not np.isfinite(array).all():
        raise InconsistentError(f"an array is {array.dtype} {array.shape}, not finite {np.dtype(dtype)} {shape}")


def require(conditions: Mapping[str, object]) -> None:
    for what, holds in conditions.items():
        if not np.all(holds):  # type: ignore[call-overload]
            raise InconsistentError(f"{what} are out of range")
