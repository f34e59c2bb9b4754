from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.catalogue import index_catalogue
from ...core.errors import listed
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class VegetationIndices(Algorithm):
    """Computes vegetation indices, and formulas of your own, as the named bands of one raster.

    ExG, ExR, ExGR, CIVE, COM and COM2 use each colour's share of the brightness, and their _raw forms
    use the stored values. SR is near infrared over red edge. Where an index is undefined, it is nodata.
    """

    key = "vegetationindices"
    title = "Vegetation indices"
    section = GROUP
    keywords = "ndvi, exg, ndre, index, formula, calculator"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "A colour or multispectral raster."),
            p.choices(
                "INDICES",
                "Indices",
                "Left empty with no formula, the clover study's indices that the bands allow.",
                list(index_catalogue()),
            ),
            p.string(
                "FORMULA",
                "Own formula",
                "Such as SAVI = 1.5 * (nir - red) / (nir + red + 0.5). It may use roles, band names, b1, b2, …, "
                "indices, + - * / ^, abs, sqrt, exp, ln, log10, min and max. Separate several with semicolons.",
            ),
            *common.band_meanings(),
            p.number("EXR_COEFFICIENT", "Red's weight in ExR", "Some sources use 1.3.", 1.4, 0, 10, advanced=True),
            p.number("GARI_GAMMA", "Gamma in GARI", "Some sources use 1.", 1.7, 0, 10, advanced=True),
            p.raster_output("OUTPUT", "Indices", "One band for each index or formula."),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery.indices import Coefficients, index_image, study_indices
        from ...core.imagery.writing import write_image

        mosaic, names, formula = job.image("INPUT"), job.choices("INDICES"), job.text("FORMULA")
        if not names and not formula:
            names, unscaled = study_indices(mosaic)
            if not names:
                mosaic.require(["red", "green"], "Even the simplest index")
            if unscaled:
                job.runner.warn(f"{listed(unscaled)} are left out. To get them, give VALUE_SCALE.")
        coefficients = Coefficients(job.number("EXR_COEFFICIENT"), job.number("GARI_GAMMA"))
        image = index_image(mosaic, names, formula, coefficients)
        job.runner.info(f"Computing {listed(image.band_names, 50)}.")
        write_image(job.outputs.file("OUTPUT", styles.picture(image)), image, job.runner)
