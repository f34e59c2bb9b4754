"""Measuring zones tile by tile, and releasing each as soon as its last tile is done.

A measure writes records about the part of each zone that lies in a tile. The parts of a zone are merged
by putting their records together, so a measure needs no code of its own for seams.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Callable, NamedTuple, Protocol

import numpy as np

from ..runner import MEGABYTE, Runner
from ..table import Table
from ..task_context import checkpoint
from .runs import WHOLE, Part, Runs, Zones, expand, starts_of

# Zones on seams are finished in the driver's thread, in batches that are worth the call.
SEAM_BATCH = 4000


class Records(NamedTuple):
    """Zone i has the rows starts[i] to starts[i + 1] of `values`."""

    starts: np.ndarray
    values: np.ndarray

    @staticmethod
    def one_each(values: np.ndarray) -> Records:
        return Records(np.arange(len(values) + 1), values)

    def take(self, zones: np.ndarray) -> Records:
        rows, starts = expand(self.starts, zones)
        return Records(starts, self.values[rows])

    def totals(self) -> np.ndarray:
        """Each zone's records added up. Every zone must have one."""
        if len(self.values) == len(self.starts) - 1:
            return self.values
        return np.add.reduceat(self.values, self.starts[:-1], axis=0)


class Measure(Protocol):
    @property
    def tile_bytes(self) -> int:
        """The memory that measuring a tile takes, roughly."""

    def collect(self, runs: Runs) -> Records: ...

    def finish(self, records: Records) -> Table: ...


Rows = tuple[np.ndarray, Table]


@dataclass(frozen=True)
class _Parts:
    """Parts of zones, with each measure's records."""

    ids: np.ndarray
    records: list[Records]

    def take(self, chosen: np.ndarray) -> _Parts:
        zones = np.flatnonzero(chosen)
        return self if chosen.all() else _Parts(self.ids[zones], [records.take(zones) for records in self.records])

    @staticmethod
    def merged(parts: Sequence[_Parts]) -> _Parts:
        ids = np.concatenate([part.ids for part in parts])
        order = np.argsort(ids, kind="stable")
        unique, firsts = np.unique(ids[order], return_index=True)
        merged = []
        for of_measure in zip(*(part.records for part in parts)):
            starts = starts_of(np.concatenate([np.diff(records.starts) for records in of_measure]))
            ordered = Records(starts, np.concatenate([records.values for records in of_measure])).take(order)
            merged.append(Records(ordered.starts[np.append(firsts, len(ids))], ordered.values))
        return _Parts(unique, merged)


def stream_zones(
    zones: Zones, measures: Sequence[Measure], runner: Runner, then: Callable[[Table], Table] | None = None
) -> Iterator[Rows]:
    """Yield zone ids with their rows. `then` runs inside the tasks, so a wide table need never be kept."""
    tiles = zones.tiles()
    task = partial(_measure_tile, measures, then)
    task_bytes = 16 * MEGABYTE + sum(measure.tile_bytes for measure in measures)
    waiting: dict[int, list[_Parts]] = defaultdict(list)
    complete: list[_Parts] = []
    for tile, (rows, unfinished) in zip(tiles, runner.map_tiles(task, map(zones.part, tiles), len(tiles), task_bytes)):
        if rows is not None:
            yield rows
        for last_tile, parts in unfinished.items():
            waiting[last_tile].append(parts)
        complete += waiting.pop(tile, [])
        size = sum(records.values.nbytes for parts in complete for records in parts.records)
        due = size > 16 * MEGABYTE or sum(len(parts.ids) for parts in complete) > SEAM_BATCH
        if complete and (due or tile == tiles[-1]):
            yield _finish(measures, then, _Parts.merged(complete))
            complete = []


def measure_zones(
    zones: Zones, measures: Sequence[Measure], runner: Runner, then: Callable[[Table], Table] | None = None
) -> Table:
    """One row for each zone, in the order of their ids."""
    batches = list(stream_zones(zones, measures, runner, then))
    if not batches:
        return Table()
    order = np.argsort(np.concatenate([ids for ids, _ in batches]))
    return Table.stacked(table for _, table in batches).take(order)


def _measure_tile(
    measures: Sequence[Measure], then: Callable[[Table], Table] | None, part: Part
) -> tuple[Rows | None, dict[int, _Parts]]:
    runs = part.runs().tightened()
    records = []
    for measure in measures:
        checkpoint()
        records.append(measure.collect(runs))
    parts = _Parts(runs.ids, records)
    by_last = {int(last): parts.take(runs.last_tile == last) for last in np.unique(runs.last_tile)}
    whole = by_last.pop(WHOLE, None)
    return None if whole is None else _finish(measures, then, whole), by_last


def _finish(measures: Sequence[Measure], then: Callable[[Table], Table] | None, parts: _Parts) -> Rows:
    table = Table()
    for measure, records in zip(measures, parts.records):
        table = table | measure.finish(records)
    return parts.ids, table if then is None else then(table)
