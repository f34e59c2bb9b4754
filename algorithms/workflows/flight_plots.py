"""The plots of a workflow, and which flights each lies on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import listed
from ...core.runner import Runner
from ...core.values import Categories, name_of
from ...core.workflows.flights import Flight, on_flights
from ...core.zones.polygons import Polygons
from ..framework.layers import Rows
from .flights import named_flights

if TYPE_CHECKING:
    from ..framework.job import Job


@dataclass(frozen=True)
class FlightPlots:
    rows: Rows
    # As (flight, plot).
    on_flight: np.ndarray

    @staticmethod
    def read(job: Job, flights: Sequence[Flight], runner: Runner) -> FlightPlots | None:
        """Before training, so that plots which miss the flights are refused at once."""
        if not job.given("PLOTS"):
            return None
        rows = job.layer("PLOTS").read(flights[-1].mosaic.grid.crs)
        found = on_flights(rows.polygons, named_flights(job, rows, required=False), flights, rows.layer.label, runner)
        if idle := [flight.name for flight, plots in zip(flights, found) if not plots.any()]:
            job.runner.warn(f"No plot lies on {listed(idle)}, or is of that flight by its flight column.")
        return FlightPlots(rows, found)

    @property
    def flights(self) -> list[int]:
        """Those with a plot."""
        return list(np.flatnonzero(self.on_flight.any(axis=1)).tolist())

    def on(self, flight: int) -> Polygons:
        return self.rows.polygons.take(np.flatnonzero(self.on_flight[flight]))

    def rows_of(self, flight: int) -> np.ndarray:
        """A plot that is on no flight still gets its row, with the last that has any."""
        return np.flatnonzero(self.on_flight[flight] | (~self.on_flight.any(axis=0) & (flight in self.flights[-1:])))

    def to_measure(self, flight: int) -> Polygons:
        """One for each of `rows_of`. A plot of another flight may lie on this one, so it is left empty."""
        rows = self.rows_of(flight)
        return self.rows.polygons.take(rows).emptied(~self.on_flight[flight, rows])


def plot_names(plots: Rows) -> np.ndarray:
    """From the first column that tells the plots apart best, else their numbers."""
    fields = plots.layer.source.fields()
    columns = [
        field.name()
        for field in fields
        if field.name().casefold() != "fid" and field.typeName() not in ("Real", "double")
    ]
    variety = [len(Categories.of(plots.cells(column)).names) for column in columns[:20]]
    if not variety or 10 * max(variety) < len(plots):
        return np.arange(1, len(plots) + 1).astype(str)
    return np.array([name_of(cell) for cell in plots.cells(columns[np.argmax(variety)])], object)
