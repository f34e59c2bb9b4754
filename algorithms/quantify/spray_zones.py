from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ...core.estimation.spraying import Spraying
    from ..framework.job import Job


class SprayZones(Algorithm):
    """Dissolves the cells at or above a score into buffered zones with a rate, for a sprayer.

    Beside the area saved, it gives the infested area that is expected to be left unsprayed, from the cells' prob_
    columns. Zones end where the cells end, or at the field's outline. Save them as a shapefile for the sprayer.
    """

    key = "sprayzones"
    title = "Spray zones"
    section = GROUP
    keywords = "weeds, herbicide, prescription, patch spraying, variable rate"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Scored cells", "From “Map weed density” or “Apply model”, or scored on foot."),
            p.column("SCORE_FIELD", "Score column", "With numbers or names.", "INPUT", "prediction"),
            p.string(
                "THRESHOLD", "Spray from score", "A number or a name. Left empty, any weed: all scores but the lowest."
            ),
            p.number("BUFFER", "Buffer (m)", "Sprayed around each patch, for seeds and the sprayer's lag.", 2, 0, 1000),
            p.number("RATE", "Rate", "For the column rate, in the unit that the sprayer expects.", 100, 0, 1e6),
            p.layer("MASK", "Field outline", "Nothing is sprayed outside it.", optional=True),
            common.score_order(" Left empty, the model's.", advanced=True),
            p.number(
                "OTHER_RATE",
                "Rate elsewhere",
                "Such as 0. The rest of the field then gets zones too.",
                None,
                0,
                1e6,
                True,
            ),
            p.crs(
                "CRS",
                "The sprayer's CRS",
                "Many terminals want EPSG:4326. Left empty, that of the cells.",
                advanced=True,
            ),
            p.layer_output("OUTPUT", "Spray zones", "Polygons of one part, with zone, rate and area (m²)."),
            *common.report_outputs(),
            p.figure("SPRAYED_AREA", "Area sprayed (m²)"),
            p.figure("SAVED_AREA", "Area saved (m²)"),
            p.figure("SAVED_SHARE", "Share of the field saved"),
            p.figure("INFESTED_UNSPRAYED_AREA", "Infested area expected to be left unsprayed (m²)"),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.estimation.spraying import plan_spraying
        from ...core.zones.chips import MOST_CELLS
        from ..shared.scored_cells import read_infestation

        layer, outline = job.layer("INPUT"), job.optional_layer("MASK")
        if layer.source.featureCount() > MOST_CELLS:
            raise SwardMapError(f"{layer.label} has more than {MOST_CELLS:,} cells. Select one field's at a time.")
        cells = layer.read()
        if not cells.polygons.areas.any():
            raise SwardMapError(f"{layer.label} has no polygons. Choose the layer of cells.")
        found = read_infestation(job, cells)
        if len(lost := np.flatnonzero(found.chosen & (cells.polygons.areas == 0))):
            raise SwardMapError(
                f"Row {lost[0] + 1} of {layer.label} is to be sprayed, but has no polygon. Draw it, or delete the row."
            )
        plan = plan_spraying(
            cells.polygons,
            found.chosen,
            job.number("BUFFER"),
            outline.read(layer.crs).polygons if outline else None,
            job.runner,
        )
        sprayed, saved, notes = plan.areas.sum(), plan.unsprayed[np.isfinite(found.infested)].sum(), found.notes
        unknown = plan.rest_areas.sum() - saved
        figures = {
            "sprayed_area": sprayed,
            "saved_area": saved,
            "saved_share": saved / (sprayed + saved),
            "infested_unsprayed_area": np.nansum(plan.unsprayed * found.infested),
            "weedy_unsprayed_area": np.nansum(plan.unsprayed * found.weedy),
            "unscored_unsprayed_area": unknown if unknown > 1e-4 * (sprayed + saved) else 0,
            "scores": found.scores,
            "zones": len(plan.zones),
            "threshold": found.threshold,
            "buffer": job.number("BUFFER"),
            "rate": job.number("RATE"),
        }
        if figures["unscored_unsprayed_area"] > 0:
            notes.append(
                f"{figures['unscored_unsprayed_area']:,.0f} m² of the field have no score, and are neither sprayed "
                "nor saved. Their weeds are unknown."
            )
        if not len(plan.zones):
            notes.append(f"No cell reaches the score {found.threshold}, so nothing is sprayed.")
        job.runner.info(
            f"{sprayed:,.1f} m² are sprayed and {saved:,.1f} m² saved. Of the saved ground, "
            f"{figures['infested_unsprayed_area']:,.1f} m² "
            f"are expected to be infested at the score {found.threshold} or above."
        )
        for note in notes:
            job.runner.warn(note)
        self._write(job, plan)
        job.outputs.report("spraying", figures | {"notes": notes})

    def _write(self, job: Job, plan: Spraying) -> None:
        import numpy as np

        from ...core.table import Table
        from ...core.zones.polygons import Polygons
        from ..framework.rasters import wkt_of

        zones, areas, rates = plan.zones, plan.areas, np.full(len(plan.zones), job.number("RATE"))
        if job.given("OTHER_RATE"):
            zones, areas = Polygons.joined([zones, plan.rest]), np.append(areas, plan.rest_areas)
            rates = np.append(rates, np.full(len(plan.rest), job.number("OTHER_RATE")))
        if job.given("CRS"):
            if not zones.crs:
                raise SwardMapError(
                    "The cells have no CRS, so the zones cannot be moved into another. Assign theirs first."
                )
            zones = zones.to_crs(wkt_of(self.parameterAsCrs(job.parameters, "CRS", job.context)))
        style = styles.categories(
            styles.Expression(f"if(\"rate\" = {job.number('RATE')!r}, 'Sprayed', 'Elsewhere')"),
            ["Sprayed"],
            [(0, 114, 178, 140)],
        )
        table = Table({"zone": np.arange(1, len(zones) + 1), "rate": rates, "area": areas.round(2)})
        job.outputs.sink("OUTPUT", style).add(table, zones.to_wkb(), zones.crs)
