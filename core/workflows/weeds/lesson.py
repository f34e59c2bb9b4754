"""What both methods of learning weed scores are given, and what they give back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ...learning.estimator import Estimator
from ...learning.ordinal import Link
from ...ordinal import Scores
from ...recipes.scene import Scene
from ...runner import Runner
from ...zones.polygons import Polygons

Evidence = TypeVar("Evidence")


class Ground(NamedTuple):
    """The scored cells of one flight, or only their clean or their artefact chips."""

    scene: Scene
    # Places among all cells.
    cells: np.ndarray
    polygons: Polygons


@dataclass(frozen=True)
class Course:
    scores: Scores
    # For each cell its field, and the fold that holds it out or −1.
    fields: np.ndarray
    folds: np.ndarray
    balanced: bool

    def held_out(self, final: bool) -> list[np.ndarray]:
        """Which cells each model must not see. The final one sees all."""
        return [self.folds == fold for fold in np.unique(self.folds[self.folds >= 0])] + [self.folds < -1] * final

    def no_predictions(self) -> np.ndarray:
        return np.full((len(self.folds), len(self.scores.names)), np.nan)


class Learnt(NamedTuple):
    # For each kind of evidence, each cell's probabilities while it was held out, or NaN.
    held_out: list[np.ndarray]
    # The last model, and what is known of it for the report.
    estimator: Estimator
    link: Link
    figures: dict[str, Any]


class Method(Protocol[Evidence]):
    def gather(self, grounds: Sequence[Ground], runner: Runner) -> Evidence: ...

    def learn(self, evidence: Sequence[Evidence], course: Course, final: bool, runner: Runner) -> Learnt:
        """Trains on the first evidence, and tests on all."""
