"""The density map and the cells' probabilities of a weed model, new or saved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.errors import SwardMapError
from ...core.imagery import room
from ...core.ordinal import score_colours
from ...core.packages import require_network
from ...core.recipes.model import Model
from ...core.recipes.scene import Scene
from ...core.recipes.weeds import WeedRecipe
from ...core.runner import Runner
from ...core.table import Table
from ...core.workflows.flights import Flight, flight_columns, stacked_flights
from ...core.workflows.overview import class_figure
from ...core.workflows.weeds.mapping import score_cells, valid_area, write_density
from ...core.zones.chips import cell_lattice
from ...core.zones.grids import cell_polygons
from ...core.zones.polygons import Polygons
from ...core.zones.rasterising import PolygonZones, masked
from ...core.zones.trimming import trimmed
from ..framework import styles
from .flight_plots import FlightPlots

if TYPE_CHECKING:
    from ..framework.job import Job

# A polygon so many times as wide as a cell is a field.
FIELD_SIDES = 3


class CellMapper:
    """Made before training, so that what cannot be mapped is refused at once.

    The cells of PLOTS are scored on their flights. With `whole_map`, so is a lattice of like cells all over the last
    flight, which goes to the output that `grid_output` names.
    """

    def __init__(
        self,
        job: Job,
        flights: Sequence[Flight],
        recipe: WeedRecipe,
        scenes: Sequence[Scene],
        whole_map: bool,
        grid_output: str,
        runner: Runner,
    ) -> None:
        self.job, self.flights, self.recipe, self.scenes, self.grid_output = job, flights, recipe, scenes, grid_output
        grid, outputs, (locating, covering) = scenes[-1].spectral.grid, job.outputs, runner.split(1, 1)
        if recipe.channels:
            require_network()
            outputs.skip("OUTPUT_WEEDS", "A network gives no map of weediness.")
        mask = job.optional_layer("ARTEFACTS")
        self.mask = (
            mask.read(grid.crs).widened(
                job.number("LINE_WIDTH") * abs(np.linalg.det(grid.matrix)) ** 0.5 / grid.pixel_size
            )
            if mask
            else None
        )
        if recipe.masked and mask is None:
            job.runner.warn(
                "The model was trained with artefacts masked, and takes them for crop or weeds. Give ARTEFACTS."
            )
        if (
            mask
            and self.mask
            and not any(PolygonZones(self.mask, flight.mosaic.grid).any_on_image for flight in flights)
        ):
            job.runner.warn(f"Nothing of {mask.label} lies on the mosaic, so it leaves nothing out. Check its CRS.")
        self.plots = FlightPlots.read(job, flights, locating)
        areas = self.plots.rows.polygons.on_ground().areas if self.plots else np.empty(0)
        if large := int((areas > (FIELD_SIDES * recipe.cell_side) ** 2).sum()):
            job.runner.warn(
                f"{large} plots are far larger than the cells of {recipe.cell_side:.3g} m, and get one score "
                "each. To map "
                "a field cell by cell, give its outline in MASK and leave PLOTS empty."
            )
        if small := int((areas < (recipe.cell_side / FIELD_SIDES) ** 2).sum()):
            job.runner.warn(
                f"{small} plots are far smaller than the cells of {recipe.cell_side:.3g} m, so their scores are unsure."
            )
        self._wants_map = any(map(outputs.wants, ("OUTPUT_MAP", "OUTPUT_WEEDS", "OUTPUT_REPORT", grid_output)))
        self._lattice = np.empty(0, np.int64), Polygons.boxes(np.empty((0, 4)), grid.crs)
        if whole_map and self._wants_map:
            lattice = cell_lattice(
                grid,
                recipe.cell_side,
                self.plots.on(-1) if self.plots else None,
            )
            numbers = np.flatnonzero(valid_area(scenes[-1], cell_polygons(lattice), covering))
            self._lattice = numbers + 1, cell_polygons(lattice, numbers)
        if not recipe.channels and len(cells := self._cells_of(len(flights) - 1)):
            outputs.promise_room(
                masked(scenes[-1].spectral, cells), {"OUTPUT_WEEDS": room.SHARES}, room.SEGMENTING + room.SHARES
            )

    def _rows_of(self, flight: int) -> np.ndarray:
        return self.plots.rows_of(flight) if self.plots else np.empty(0, np.int64)

    def _cells_of(self, flight: int) -> Polygons:
        parts = [self._lattice[1].take(np.arange(len(self._lattice[0]) * (flight == len(self.flights) - 1)))]
        return Polygons.joined([*parts, self.plots.to_measure(flight)] if self.plots else parts)

    def write(self, model: Model, runner: Runner, extra: Table | None = None) -> dict[str, Any]:
        """Returns the figures for a report. `extra` has more columns for the plots."""
        outputs, last = self.job.outputs, len(self.flights) - 1
        names, with_plots = (
            list((model.per_plot or model.estimator).outputs),
            bool(self.plots) and outputs.wants("OUTPUT_PLOTS"),
        )
        wanted = [
            flight
            for flight in range(last + 1)
            if (with_plots and len(self._rows_of(flight))) or (flight == last and self._wants_map)
        ]
        figures, tables = {}, []
        for flight, step in zip(wanted, runner.split(*(len(self._cells_of(flight)) for flight in wanted))):
            cells, (scoring, painting) = self._cells_of(flight), step.split(20, 1)
            path = runner.scratch("weeds") / "weeds.tif"
            if flight == last and outputs.wants("OUTPUT_WEEDS"):
                path = outputs.file("OUTPUT_WEEDS", styles.ramp(0, 1, styles.VIRIDIS))
            table = score_cells(model, self.recipe, self.scenes[flight], cells, self.mask, path, scoring)
            table = flight_columns(self.flights[flight].name, table.rows) | table
            tables.append(table.take(slice(table.rows - len(self._rows_of(flight)), None)))
            if flight == last and self._wants_map:
                figures = self._write_last(cells, table, names, painting)
        if self.plots and with_plots:
            rows, table = np.concatenate([self._rows_of(flight) for flight in wanted]), stacked_flights(tables)
            self._warn(table, "plots")
            table = table | (extra.take(rows) if extra else {})
            outputs.sink("OUTPUT_PLOTS", _cell_style(names)).extend(self.plots.rows.take(rows), table)
        return figures

    def _write_last(self, cells: Polygons, table: Table, names: Sequence[str], runner: Runner) -> dict[str, Any]:
        outputs, flight, (numbers, lattice) = self.job.outputs, self.flights[-1], self._lattice
        if np.isnan(table[f"prob_{names[0]}"]).all():
            raise SwardMapError(
                f"No cell of “{flight.name}” has enough clean, valid pixels to be scored. A cell needs a thirtieth of "
                "the area of a training cell."
            )
        colours, path = score_colours(len(names)), runner.scratch("map") / "map.tif"
        if outputs.wants("OUTPUT_MAP"):
            path = outputs.file("OUTPUT_MAP", styles.palette(names, colours))
        outline, (trimming, painting) = self.job.optional_layer("MASK"), runner.split(1, 1)
        limit = outline.read(lattice.crs).polygons if outline else None
        wkbs = trimmed(lattice, table["mapped"][: len(numbers)] < 1, self.scenes[-1].spectral, limit, trimming)
        shown = Polygons.joined([Polygons.from_wkb(wkbs, lattice.crs), cells.take(np.arange(len(numbers), len(cells)))])
        write_density(path, flight.mosaic.grid, self.recipe.cell_side, shown, table, names, painting)
        own = stacked_flights([table.take(slice(len(numbers)))]) if len(numbers) else table
        self._warn(own, "cells of the map")
        if outputs.wants(self.grid_output):
            outputs.sink(self.grid_output, _cell_style(names)).add(
                Table({"cell_id": numbers}) | own, wkbs, lattice.crs, multipart=True
            )
        if not outputs.wants("OUTPUT_REPORT"):
            return {}
        return {"map": {**class_figure(path, None, dict(zip(names, colours))), "flight": flight.name}}

    def _warn(self, table: Table, what: str) -> None:
        flags = table["outside_training"]
        if empty := int(np.ma.getmaskarray(flags).sum()):
            self.job.runner.warn(
                f"{empty} of the {table.rows} {what} are off the mosaic or have too few clean pixels, and get no score."
            )
        if strange := int(np.ma.filled(flags, False).sum()):
            self.job.runner.warn(
                f"{strange} of the {table.rows} {what} are unlike what was trained on: see outside_training."
            )


def _cell_style(names: Sequence[str]) -> styles.Style:
    return styles.categories("prediction", names, score_colours(len(names)))
