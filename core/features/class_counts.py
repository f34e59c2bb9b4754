"""How many of a zone's pixels have each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..imagery.classmap import ClassMap
from ..kernels import kernel
from ..runner import MEGABYTE
from ..table import Table
from ..zones.runs import Runs
from ..zones.summary import Records


@dataclass(frozen=True)
class ClassCounts:
    """Gives the column `counts`, as (zone, class), and `unclassified`."""

    class_map: ClassMap
    tile_bytes = 16 * MEGABYTE

    def collect(self, runs: Runs) -> Records:
        codes = self.class_map.read(runs.window)
        return Records.one_each(_count(runs.starts, runs.spans, codes, len(self.class_map.classes)))

    def finish(self, records: Records) -> Table:
        totals = records.totals()
        return Table({"unclassified": totals[:, 0], "counts": totals[:, 1:]})


@kernel
def _count(starts: np.ndarray, spans: np.ndarray, codes: np.ndarray, classes: int) -> np.ndarray:
    counts = np.zeros((len(starts) - 1, classes + 1), np.int64)
    for zone in range(len(counts)):
        for span in range(starts[zone], starts[zone + 1]):
            for x in range(spans[span, 1], spans[span, 2]):
                counts[zone, codes[spans[span, 0], x] + 1] += 1
    return counts
