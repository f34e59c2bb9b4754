"""What a model says of each segment, kept on disk as it comes, so that a killed run can go on from there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import SwardMapError, listed
from ..features.columns import is_shape
from ..learning.estimator import Estimator
from ..runner import Runner
from ..table import Table
from ..zones.chosen import MarkedZones
from ..zones.segments import Segments
from ..zones.summary import Measure, stream_zones

# A segment is unfamiliar when this share of its features lies outside training.
UNFAMILIAR_FEATURES = 0.02
# A segment's verdict is one word, which is written whole or not at all. Its top byte is the doubt: the model's
# confidence in per cent, plus UNFAMILIAR. The rest is the class or the share, counted from 1, so 0 is "not yet".
UNFAMILIAR = 128
DOUBT_SHIFT, VALUE_MASK = 24, 2**24 - 1
SHARE_STEPS, NO_SHARE = 10**6, VALUE_MASK


@dataclass(frozen=True)
class Verdicts:
    words: np.ndarray

    def classes(self, ids: np.ndarray) -> np.ndarray:
        """Counted from 1."""
        return np.asarray(self.words[ids] & VALUE_MASK)

    def shares(self, ids: np.ndarray) -> np.ndarray:
        values = self.classes(ids)
        return np.where(values == NO_SHARE, np.nan, (values - 1) / SHARE_STEPS)

    def doubts(self, ids: np.ndarray) -> np.ndarray:
        return np.asarray(self.words[ids] >> DOUBT_SHIFT)


def predict_segments(
    segments: Segments, measures: Sequence[Measure], estimator: Estimator, plant_threshold: float | None, runner: Runner
) -> Verdicts:
    """With a `plant_threshold` the model gives shares of the vegetation, which less green segments do not have."""
    words = _words_in(runner.kept("verdicts") / "words", segments.count)
    unfinished = MarkedZones(segments, words == 0)
    for ids, table in stream_zones(unfinished, measures, runner, _Predict(estimator, plant_threshold)):
        words[ids] = table["word"]
    return Verdicts(words)


def _words_in(path: Path, count: int) -> np.ndarray:
    with path.open("ab") as file:
        # Real zeros and not a hole, because a mapped page that finds the disk full would crash the process.
        while file.tell() < 4 * count:
            file.write(bytes(min(4 * count - file.tell(), 2**24)))
    return np.memmap(path, np.uint32, "r+", shape=count)


@dataclass(frozen=True)
class _Predict:
    estimator: Estimator
    plant_threshold: float | None

    def __call__(self, table: Table) -> Table:
        if missing := [name for name in self.estimator.features if name not in table]:
            raise SwardMapError(f"The model is damaged: its recipe does not give {listed(missing)}. Train it again.")
        features = table.matrix(self.estimator.features)
        probabilities = np.nan_to_num(self.estimator.predict(features)).clip(0, 1)
        doubts = (100 * probabilities.max(axis=1)).round() + UNFAMILIAR * self._unfamiliar(features)
        if self.plant_threshold is None:
            values = probabilities.argmax(axis=1) + 1
        else:
            shares = (probabilities[:, 1] * SHARE_STEPS).round() + 1
            values = np.where(table["greenness_mean"] > self.plant_threshold, shares, NO_SHARE)
        return Table({"word": doubts.astype(np.uint32) << DOUBT_SHIFT | values.astype(np.uint32)})

    def _unfamiliar(self, features: np.ndarray) -> np.ndarray:
        names = self.estimator.features
        # The size of a segment follows what lies around it, not the light or the species.
        judged = np.array([not is_shape(name) for name in names])
        unfamiliar = (self.estimator.outside(features) & judged).sum(axis=1) > UNFAMILIAR_FEATURES * judged.sum()
        if "height_mean" in names:
            # One layer among many features, which can be wrong or missing by itself.
            place = names.index("height_mean")
            low, high = self.estimator.ranges[:, place]
            unfamiliar |= ~(np.abs(features[:, place] - (low + high) / 2) <= high - low + 0.02)
        return np.asarray(unfamiliar)
