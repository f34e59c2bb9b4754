from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError, listed
from ..framework import parameters as p
from ..framework import styles
from ..framework.bundled import BundledModel
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ..framework.job import Job

ADDED = ("first", "first_kg", "change", "change_kg")


class BiomassChange(BundledModel):
    """Gives each paddock's net change in biomass between two flights: growth, less what was grazed or cut.

    It adds change, in the model's unit, and change_kg. The first flight's figures are first and first_kg.
    """

    key = "biomasschange"
    title = "Biomass change per paddock"
    section = GROUP
    keywords = "model, growth, grazing, two dates"

    def dialog(self) -> list[Any]:
        return [
            p.model("MODEL", "Model", "From “Map biomass”."),
            p.raster("BEFORE", "First mosaic", "The earlier flight."),
            p.raster("BEFORE_HEIGHT", "First canopy height", "In metres."),
            p.raster("AFTER", "Second mosaic", "The later flight."),
            p.raster("AFTER_HEIGHT", "Second canopy height", "In metres."),
            p.layer("PADDOCKS", "Paddocks", "With their type, if the model uses one."),
            dialogs.zones(),
            *common.band_meanings(),
            p.layer_output("OUTPUT", "Change per paddock", "The paddocks, with both flights' figures and the change."),
        ]

    def check(self, job: Job) -> None:
        from ...core.recipes.model_file import load_model

        load_model(job.path("MODEL")).for_task("value")
        paddocks = job.layer("PADDOCKS")
        taken = [column for column in ADDED if paddocks.find(column)]
        # With all of them it is an earlier result, whose figures are to be replaced.
        if 0 < len(taken) < len(ADDED):
            raise SwardMapError(f"{paddocks.label} has the columns {listed(taken)}, which this tool adds. Rename them.")
        job.outputs.style("OUTPUT", styles.labelled(styles.outlines("#222222", 0.5), "round(\"change_kg\") || ' kg'"))
