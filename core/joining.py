"""Matching the rows of two tables by a key."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Matches(Generic[Key]):
    """The lists name each key once, in the order of its table."""

    # For each left row, its right row or −1.
    rows: np.ndarray
    # Keys that the other side does not have at all.
    unmatched_left: list[Key]
    unmatched_right: list[Key]
    # Keys of more than one row.
    duplicate_left: list[Key]
    duplicate_right: list[Key]


def match_rows(left_keys: Sequence[Key | None], right_keys: Sequence[Key | None]) -> Matches[Key]:
    """None is no key. A key that either side repeats matches nothing, since any choice of row would be a guess."""
    left = Counter(key for key in left_keys if key is not None)
    right = Counter(key for key in right_keys if key is not None)
    places: dict[Key | None, int] = {
        key: row for row, key in enumerate(right_keys) if key is not None and left[key] == right[key] == 1
    }
    return Matches(
        rows=np.array([places.get(key, -1) for key in left_keys], np.int64),
        unmatched_left=[key for key in left if key not in right],
        unmatched_right=[key for key in right if key not in left],
        duplicate_left=[key for key, count in left.items() if count > 1],
        duplicate_right=[key for key, count in right.items() if count > 1],
    )
