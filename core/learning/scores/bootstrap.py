"""Intervals for a score, by drawing whole groups again."""

from __future__ import annotations

from typing import Callable

import numpy as np

DRAWS = 1000
# With fewer groups, such an interval is far too narrow.
FEWEST_GROUPS = 8


def bootstrap_interval(score: Callable[[np.ndarray], float], groups: np.ndarray) -> list[float] | None:
    """95 %. `score` takes the numbers of the drawn rows."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_GROUPS:
        return None
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    draws = np.random.default_rng(0).integers(len(sizes), size=(DRAWS if len(sizes) < 2000 else DRAWS // 5, len(sizes)))
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = np.array([score(np.concatenate([members[group] for group in draw])) for draw in draws])
    return np.percentile(scores[np.isfinite(scores)], [2.5, 97.5]).tolist() if np.isfinite(scores).any() else None
