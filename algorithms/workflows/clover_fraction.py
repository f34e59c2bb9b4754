from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.bundled import BundledModel
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class CloverFraction(BundledModel):
    """The clover study's chain as a graphical model: from a colour mosaic and patches to cover per plot.

    It segments the colours with their hue, intensity and saturation, measures each segment, trains a random
    forest of 500 trees, and clips its classes to the plots.

    To change it, right-click it in the toolbox and choose “Edit a Copy in the Modeler”.
    """

    key = "cloverfraction"
    title = "Clover fraction"
    section = GROUP
    keywords = "model, species, grass, pranga"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "With red, green and blue bands."),
            p.raster("HEIGHT", "Canopy height", "In metres, on any grid.", optional=True),
            *common.patches(),
            p.layer("PLOTS", "Plots", "The plots, subplots or quadrats to report on."),
            common.group_field(),
            common.not_vegetation(),
            *common.mean_shift(advanced=True),
            common.label_rule(advanced=True),
            common.folds(),
            *common.band_meanings(),
            p.layer_output("OUTPUT_PLOTS", "Cover per plot", "The plots, with the figures of each class.", True),
            p.raster_output("OUTPUT_MAP", "Class map", "The class of each pixel.", optional=True),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def check(self, job: Job) -> None:
        from ...core.zones.rasterising import require_on
        from ..shared.cover import read_not_vegetation
        from ..shared.patches import check_patches

        image, plots = job.image("INPUT"), job.layer("PLOTS")
        read_not_vegetation(job, check_patches(job, image).classes.names)
        require_on(image, plots.read(image.grid.crs).polygons, plots.label)
