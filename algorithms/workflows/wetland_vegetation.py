from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.bundled import BundledModel
from ..segment import criterion
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class WetlandVegetation(BundledModel):
    """The wetland study's chain as a graphical model: from a colour mosaic and patches to a vegetation map.

    It makes multiresolution objects, measures their spectra, 15 indices, shape and texture, and classifies them.

    To change it, right-click it in the toolbox and choose “Edit a Copy in the Modeler”.
    """

    key = "wetlandvegetation"
    title = "Wetland vegetation"
    section = GROUP
    keywords = "model, obia, ecognition, multiresolution"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "With red, green and blue bands."),
            p.raster("HEIGHT", "Height", "In metres, on any grid.", optional=True),
            *common.patches(),
            common.group_field(),
            criterion.scale(default=25),
            *criterion.shape(advanced=True),
            common.classifier(),
            *common.validation(),
            *common.band_meanings(),
            p.raster_output("OUTPUT_MAP", "Class map", "The class of each pixel.", optional=True),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def check(self, job: Job) -> None:
        from ..shared.patches import check_patches

        check_patches(job, job.image("INPUT"))
