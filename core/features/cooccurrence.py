"""The grey-level co-occurrence matrix (GLCM), and its eight measures from eight sums.

The matrix is symmetric, so a pair of levels is counted in one cell whichever comes first. Cells are numbered
by the difference and then by the lower level, which keeps the busy ones near the diagonal together in memory.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..kernels import inlined, kernel

# Down and to the right, for degrees anticlockwise from along a row.
STEPS = {0: (0, 1), 45: (-1, 1), 90: (1, 0), 135: (1, 1)}
# The first sums have a term for each pair. The last two are those of `cell_terms`.
PAIR_SUMS, SUMS = 6, 8
# Terms are multiples of one over this, so that a running sum is exact and does not depend on where it started.
FINENESS = 2.0**32


def steps_of(angles: Sequence[int]) -> np.ndarray:
    return np.array([STEPS[angle] for angle in angles], np.int64)


@inlined
def no_cell(levels: int) -> int:
    """A number that no pair has."""
    return levels * levels - 1


@inlined
def cell_of(first: int, second: int, levels: int) -> int:
    low = min(first, second)
    return (max(first, second) - low) * levels + low if low >= 0 else no_cell(levels)


@lru_cache(maxsize=2)
def pair_terms(levels: int) -> np.ndarray:
    """What one pair adds to the first sums, by its cell."""
    return _pair_terms(levels)


@kernel
def _pair_terms(levels: int) -> np.ndarray:
    terms = np.zeros((levels * levels, PAIR_SUMS))
    for low in range(levels):
        for high in range(low, levels):
            row, apart = terms[cell_of(low, high, levels)], high - low
            row[0], row[1], row[2], row[3], row[4] = 1, low + high, low * low + high * high, apart, apart * apart
            row[5] = np.rint(FINENESS / (1 + apart * apart)) / FINENESS
    return terms


@inlined
def cell_terms(pairs: float, on_diagonal: bool) -> tuple[float, float]:
    """Σ c² and Σ c·ln c over a cell and its mirror image. On the diagonal these are one entry of twice the count."""
    count = 2.0 * pairs if on_diagonal else 1.0 * pairs
    return 2.0 * pairs * count, 2.0 * pairs * np.log(max(count, 1.0))


@inlined
def measures(sums: np.ndarray) -> tuple[float, float, float, float, float, float, float, float]:
    """In the order of WINDOW_TEXTURES. All are NaN where there is no pair."""
    total = 2 * sums[0]
    share = 1 / total
    variance = (total * sums[2] - sums[1] * sums[1]) * share * share
    entropy, contrast = np.log(total) - sums[7] * share, 2 * sums[4] * share
    return (
        sums[1] * share,
        variance,
        0.0 if variance == 0 else entropy,
        2 * sums[5] * share,
        contrast,
        2 * sums[3] * share,
        sums[6] * share * share,
        1.0 if variance == 0 else 1 - contrast / (2 * variance),
    )
