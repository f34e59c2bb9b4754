"""The map and the plot figures of a workflow, for a new model or a saved one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.imagery import room
from ...core.learning.estimator import Estimator
from ...core.recipes.model import Model
from ...core.recipes.scene import Scene
from ...core.runner import Runner
from ...core.table import Table
from ...core.workflows.applying import Mapped, apply_model
from ...core.workflows.flights import Flight, flight_columns, stacked_flights
from ...core.workflows.overview import least_sure_places, map_figure
from ...core.zones.rasterising import masked
from ..framework import styles
from ..framework.layers import Rows
from ..shared.cover import calibrated, plot_style, warn_of_empty_plots
from .flight_plots import FlightPlots, plot_names

if TYPE_CHECKING:
    from ..framework.job import Job


class Mapper:
    """Made before training, so that what cannot be mapped is refused at once."""

    def __init__(self, job: Job, flights: Sequence[Flight], runner: Runner) -> None:
        self.job, self.flights = job, flights
        self.plots = FlightPlots.read(job, flights, runner)
        if self.plots is None:
            job.outputs.skip("OUTPUT_PLOTS", "No plots were given, so there are no plot figures.")
        self._promise_room()
        self._reporting = job.outputs.wants("OUTPUT_REPORT") or job.outputs.wants("OUTPUT_METRICS")

    def _promise_room(self) -> None:
        outputs, scratch = self.job.outputs, room.SEGMENTING + room.SHARES
        if self.plots is None or (self.job.given("WHOLE_MAP") and self.job.flag("WHOLE_MAP")):
            images = [self.flights[-1].mosaic] * (outputs.wants("OUTPUT_MAP") or outputs.wants("OUTPUT_REPORT"))
        else:
            images = [masked(self.flights[flight].mosaic, self.plots.on(flight)) for flight in self.plots.flights]
        for image in images:
            outputs.promise_room(image, {"OUTPUT_MAP": room.CLASSES} if image is images[-1] else {}, scratch)

    def write(
        self,
        model: Model,
        scenes: Sequence[Scene],
        runner: Runner,
        whole_map: bool = False,
        calibration: Estimator | None = None,
        extra: Mapping[str, np.ndarray] | None = None,
    ) -> dict[str, Any]:
        """Returns the figures for a report. `extra` has more columns for the plots."""
        outputs, plots, last = self.job.outputs, self.plots, len(scenes) - 1
        path = (
            outputs.file("OUTPUT_MAP", _map_style(model))
            if outputs.wants("OUTPUT_MAP")
            else runner.scratch("map") / "map.tif"
        )
        wants_map = outputs.wants("OUTPUT_MAP") or outputs.wants("OUTPUT_REPORT")
        only_plots = plots is not None and last in plots.flights and not whole_map
        with_plots = plots is not None and (
            outputs.wants("OUTPUT_PLOTS") or self._reporting or (wants_map and only_plots)
        )
        summing, mapping = runner.split(len(scenes) * with_plots, wants_map and not only_plots)
        figures: dict[str, Any] = {}
        mapped = None
        if plots is not None and with_plots:
            rows, table, mapped = self._measure_plots(plots, model, scenes, path if only_plots else None, summing)
            table = calibrated(table, calibration, summing) | {
                name: column[rows] for name, column in (extra or {}).items()
            }
            figures["plots"] = {"plot": plot_names(plots.rows)[rows], **table}
            self._write_plots(plots.rows.take(rows), table, calibration)
        if wants_map and not only_plots:
            mapped = apply_model(model, scenes[last], None, path, mapping)
        if mapped is not None and outputs.wants("OUTPUT_REPORT"):
            shown = plots.on(last) if plots and last in plots.flights else None
            figures["map"] = {**map_figure(mapped, shown, only_plots), "flight": self.flights[last].name}
            if plots is None:
                figures["least_sure"] = least_sure_places(mapped, runner.split(1, 0)[1])
        return figures

    def _measure_plots(
        self, plots: FlightPlots, model: Model, scenes: Sequence[Scene], last_map: Path | None, runner: Runner
    ) -> tuple[np.ndarray, Table, Mapped]:
        flights, tables = plots.flights, []
        for flight, step in zip(flights, runner.split(*[1] * len(flights))):
            mapping, summing = step.split(9, 1)
            path = last_map if flight == flights[-1] and last_map else runner.scratch("map") / "map.tif"
            mapped = apply_model(model, scenes[flight], plots.on(flight), path, mapping)
            table = mapped.plot_table(plots.to_measure(flight), summing)
            tables.append(flight_columns(self.flights[flight].name, table.rows) | table)
        return np.concatenate(list(map(plots.rows_of, flights))), stacked_flights(tables), mapped

    def _write_plots(self, rows: Rows, table: Table, calibration: Estimator | None) -> None:
        warn_of_empty_plots(self.job, rows.layer, table.get("mapped", ~np.ma.getmaskarray(table["outside_training"])))
        if strange := int(np.ma.filled(table["outside_training"], False).sum()):
            self.job.runner.warn(
                f"{strange} of the {table.rows} plots are unlike what was trained on: see outside_training."
            )
        if self.job.outputs.wants("OUTPUT_PLOTS"):
            self.job.outputs.sink("OUTPUT_PLOTS", plot_style(self.job, "OUTPUT_PLOTS", table, calibration)).extend(
                rows, table
            )


def mapping_effort(job: Job, flights: Sequence[Flight]) -> float:
    """In seconds, roughly, so that the bar moves as evenly for a whole field as for a trial."""
    mapped = flights if job.given("PLOTS") else flights[-1:]
    return sum(flight.mosaic.grid.extent.pixels for flight in mapped) / 2e6


def _map_style(model: Model) -> styles.Style:
    return styles.palette(model.estimator.outputs) if model.task == "classes" else styles.ramp(0, 1, styles.VIRIDIS)
