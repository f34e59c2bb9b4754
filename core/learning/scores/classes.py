"""How well predicted classes agree with reference classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np


def confusion_matrix(reference: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Rows are reference classes and columns predicted ones, here and in every output."""
    return np.bincount(reference * classes + predicted, minlength=classes**2).reshape(classes, classes)


def classification_scores(matrix: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """A score that the samples cannot give is NaN."""
    right, references, predictions = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        accuracy = right.sum() / matrix.sum()
        chance = (references / matrix.sum()) @ (predictions / matrix.sum())
        f1 = 2 * right / (references + predictions)
        return {
            "overall_accuracy": accuracy,
            "kappa": (accuracy - chance) / (1 - chance),
            "macro_f1": np.nanmean(f1),
            "commonest_class": classes[int(np.argmax(references))],
            "commonest_class_accuracy": references.max() / matrix.sum(),
            "f1": dict(zip(classes, f1)),
            "producers_accuracy": dict(zip(classes, right / references)),
            "users_accuracy": dict(zip(classes, right / predictions)),
            "confusion_matrix": {
                "rows": "reference",
                "columns": "predicted",
                "classes": classes,
                "counts": matrix,
            },
        }
