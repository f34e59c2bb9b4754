"""What users may set of any learner. It loads nothing heavy."""

from typing import NamedTuple


class Tuning(NamedTuple):
    trees: int = 500
    seed: int = 0
    # Whether to try the values in the learner's `grid`.
    search: bool = False
