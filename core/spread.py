"""Choices that are spread evenly and are always the same, whatever numpy's generators do: by the golden ratio."""

from __future__ import annotations

import numpy as np

GOLDEN = 0.6180339887498949


def even_draw(count: int) -> np.ndarray:
    """Numbers from 0 to 1 that are spread evenly over any stretch of rows."""
    return np.arange(count) * GOLDEN % 1


def spread_order(count: int) -> list[int]:
    """All places, so that the first few lie all over."""
    return list(np.argsort(even_draw(count + 1)[1:], kind="stable").tolist())
