"""The map and the paddock figures of a biomass model, new or saved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.errors import SwardMapError
from ...core.recipes.cells import Pasture
from ...core.recipes.model import Model
from ...core.runner import Runner
from ...core.table import Table
from ...core.values import Categories
from ...core.workflows.biomass_map import TypeZones, map_biomass
from ...core.workflows.flights import Flight, flight_columns, on_flights
from ...core.workflows.overview import value_figure
from ...core.zones.polygons import Polygons
from ..framework import styles
from ..shared.cover import warn_of_empty_plots
from .flight_plots import plot_names

if TYPE_CHECKING:
    from ..framework.job import Job


def read_zones(job: Job, paddocks: str, column: str, crs: str) -> TypeZones:
    """From ZONES, and from the paddocks where those have the type's column."""
    if zones := job.optional_layer("ZONES"):
        zones.column(column)
    layers = [layer for layer in map(job.optional_layer, ("ZONES", paddocks)) if layer and layer.find(column)]
    if not layers:
        raise SwardMapError(f"The paddock type is needed. Give {paddocks} or ZONES with the column “{column}”.")
    parts = [layer.read(crs) for layer in layers]
    types = Categories.of([cell for rows in parts for cell in rows.cells(column)])
    return TypeZones(Polygons.joined([rows.polygons for rows in parts]), types)


class PaddockMapper:
    """Made before training, so that paddocks which miss the flights are refused at once."""

    def __init__(self, job: Job, flights: Sequence[Flight], parameter: str, runner: Runner) -> None:
        self.job, self.flights = job, flights
        layer = job.optional_layer(parameter)
        self.paddocks = layer and layer.read(flights[-1].mosaic.grid.crs)
        self._wanted = [len(flights) - 1]
        if self.paddocks:
            found = on_flights(self.paddocks.polygons, None, flights, self.paddocks.layer.label, runner)
            self._wanted = np.flatnonzero(found.any(axis=1)).tolist()
        else:
            job.outputs.skip("OUTPUT_PLOTS", "No paddocks were given, so there are no paddock figures.")

    def write(
        self, model: Model, pastures: Sequence[Pasture], zones: TypeZones | None, runner: Runner, whole: bool = False
    ) -> dict[str, Any]:
        outputs, polygons = self.job.outputs, self.paddocks.polygons if self.paddocks else None
        if not (self.paddocks or outputs.wants("OUTPUT_MAP") or outputs.wants("OUTPUT_REPORT")):
            return {}
        *steps, writing = runner.split(*[20] * len(self._wanted), 1)
        figures, tables, unit = {}, [], pastures[0].recipe.unit.replace("m2", "m²")
        for flight, step in zip(self._wanted, steps):
            mapped = map_biomass(model, pastures[flight], None if whole else polygons, zones, step)
            if polygons is not None:
                tables.append(
                    flight_columns(self.flights[flight].name, len(polygons)) | mapped.paddock_table(polygons, writing)
                )
        path = outputs.file("OUTPUT_MAP") if outputs.wants("OUTPUT_MAP") else runner.scratch("map") / "map.tif"
        mapped.write(path, writing)
        high = float(np.percentile(mapped.squares.select([0]).sample(), 99.5))
        if outputs.wants("OUTPUT_MAP"):
            outputs.style("OUTPUT_MAP", styles.ramp(0, high, styles.VIRIDIS))
        if outputs.wants("OUTPUT_REPORT"):
            figures["map"] = {
                **value_figure(path, polygons, f"Biomass ({unit})", high),
                "flight": self.flights[flight].name,
            }
        if self.paddocks:
            rows, table = np.tile(np.arange(len(self.paddocks)), len(tables)), Table.stacked(tables)
            warn_of_empty_plots(self.job, self.paddocks.layer, table["mapped"])
            if flagged := np.ma.filled(table["outside_training"], False).sum():
                self.job.runner.warn(
                    f"{flagged} of the {len(rows)} paddock figures rest on heights, colours or types that the quadrats "
                    "did not have. Check that the height is above the ground, and of the same flight."
                )
            figures["plots"] = {"plot": plot_names(self.paddocks)[rows], **table}
            if outputs.wants("OUTPUT_PLOTS"):
                shown = styles.only_where("prediction", "flight", self.flights[flight].name)
                style = styles.labelled(styles.outlines("#ffffff", 0.5), f"round({shown}) || ' {unit}'")
                outputs.sink("OUTPUT_PLOTS", style).extend(self.paddocks.take(rows), table)
        return figures
