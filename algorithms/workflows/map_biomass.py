from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    import numpy as np

    from ...core.zones.polygons import Polygons
    from ..framework.job import Job
    from ..framework.layers import Rows


class MapBiomass(Algorithm):
    """From cut quadrats, a mosaic and canopy height to a biomass map and the feed on offer in each paddock.

    It learns from the height's maximum, mean, median and spread, the bands' means and the paddock type. The map is
    predicted on squares as large as a quadrat, and then averaged into its cells.
    """

    key = "mapbiomass"
    title = "Map biomass"
    section = GROUP
    keywords = "pasture, feed on offer, yield, regression, paddock"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *dialogs.flights(height_optional=False),
            p.layer("PLOTS", "Cut quadrats", "Polygons, or points with a quadrat size.", p.POLYGONS + p.POINTS),
            p.column("TARGET_FIELD", "Weight column", "The dry weight of each quadrat.", "PLOTS"),
            p.choice(
                "TARGET_UNIT",
                "Its unit",
                "It has no default, because a wrong one gives a wrong map.",
                ["g/quadrat", "g/m2", "kg/ha"],
                default=None,
            ),
            p.number(
                "QUADRAT_SIZE", "Quadrat's side (m)", "For points, which are taken as the middles.", None, 0.01, 20
            ),
            dialogs.sample_groups(),
            dialogs.flight_field(),
            p.layer("PADDOCKS", "Paddocks", "Only these are mapped, and each gets its mean and total.", optional=True),
            p.string(
                "TYPE_FIELD", "Paddock type column", "A column of the paddocks or zones, such as grazed or rested."
            ),
            dialogs.zones(),
            p.number("CELL_SIZE", "Cell size (m)", "Of the map.", 1, 0.01, 10_000),
            p.choice("MAP_UNIT", "Map's unit", "Also that of the paddock means and the report.", ["g/m2", "kg/ha"]),
            common.regressor(advanced=True),
            common.folds(least=2),
            common.seed(),
            *common.band_meanings(),
            *dialogs.map_and_plots("Biomass map", "The bands prediction, lower, upper and outside_training."),
            common.model_output(),
            *common.report_outputs(),
            *common.value_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.learning.training import Training
        from ...core.learning.tuning import Tuning
        from ...core.workflows.biomass import pastures_for_training, train_biomass
        from .flights import read_flights
        from .paddocks import PaddockMapper, read_zones
        from .reading import read_observed

        reading, checking, training, mapping = job.runner.split(1, 1, 30, 20)
        unit, flights, column = job.choice("TARGET_UNIT"), read_flights(job), job.text("TYPE_FIELD")
        if job.given("ZONES") and not column:
            raise SwardMapError("ZONES gives paddock types, so name their column in TYPE_FIELD.")
        crs = flights[0].mosaic.grid.crs
        rows = job.layer("PLOTS").read(crs)
        squares, values = self._quadrats(job, rows, unit)
        observed = read_observed(job, flights, rows, values, reading, squares)
        zones = read_zones(job, "PADDOCKS", column, crs) if column else None
        pastures = pastures_for_training(flights, observed, job.number("CELL_SIZE"), job.choice("MAP_UNIT"), job.runner)
        mapper = PaddockMapper(job, flights, "PADDOCKS", checking)
        how = Training(job.choice("METHOD"), Tuning(seed=job.integer("SEED")), job.integer("FOLDS"))
        types = {column: zones.of(squares, checking)} if zones else {}
        model, figures = train_biomass(pastures, observed, types, how, training)
        job.outputs.model(model)
        job.outputs.report(
            "regressor", {**figures, "sample_unit": unit, **mapper.write(model, pastures, zones, mapping)}
        )

    def _quadrats(self, job: Job, rows: Rows, unit: str) -> tuple[Polygons, np.ndarray]:
        """Their outlines, and their biomass in the map's unit."""
        from ...core.estimation.harvest_sheet import weighed_shares
        from ...core.recipes.cells import UNITS

        squares, target = rows.polygons, job.text("TARGET_FIELD")
        if rows.layer.has_points:
            if not job.given("QUADRAT_SIZE"):
                raise SwardMapError("The quadrats are points, so give their side in QUADRAT_SIZE.")
            squares = squares.squares_around(job.number("QUADRAT_SIZE"))
        areas = squares.on_ground().areas
        areas[areas <= 0] = float("nan")
        per_square_metre = weighed_shares(rows.table([target]), target, []) / UNITS.get(unit, areas)
        return squares, per_square_metre * UNITS[job.choice("MAP_UNIT")]
