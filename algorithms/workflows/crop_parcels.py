from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.bundled import BundledModel
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class CropParcels(BundledModel):
    """The crop study's chain as a graphical model: it learns each parcel's crop from its mean bands and texture.

    Parcels with a class are trained and tested on, and all parcels get a predicted class.

    To change it, right-click it in the toolbox and choose “Edit a Copy in the Modeler”.
    """

    key = "cropparcels"
    title = "Crop parcels"
    section = GROUP
    keywords = "model, glcm, svm, fields"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "With red, green and blue bands."),
            p.layer("PARCELS", "Parcels", "Some or all have their crop in the class column."),
            p.column("CLASS_FIELD", "Class column", "The parcels' column with the crop.", "PARCELS", "class"),
            p.column(
                "GROUP_FIELD",
                "Group column",
                "For validation by folds: groups that are held out whole.",
                "PARCELS",
                optional=True,
            ),
            common.classifier("svm"),
            *common.validation("split", tune=True),
            p.integer("RADIUS", "Texture radius (pixels)", "3 gives a window of 7 × 7.", 3, 1, 15, advanced=True),
            p.integer("LEVELS", "Grey levels", "For the texture.", 32, 2, 256, advanced=True),
            *common.band_meanings(),
            p.layer_output("OUTPUT", "Classified parcels", "With their measurements, class and confidence.", True),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def check(self, job: Job) -> None:
        from ...core.classes import read_classes, require_two_classes
        from ...core.zones.rasterising import require_on

        image, layer, column = job.image("INPUT"), job.layer("PARCELS"), job.text("CLASS_FIELD")
        rows = layer.read(image.grid.crs)
        require_two_classes(read_classes(rows.cells(column), column, job.runner).names, layer.label)
        require_on(image, rows.polygons, layer.label)
