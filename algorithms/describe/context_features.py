from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP
from .measuring import add_measures, objects_and_raster, prefix

if TYPE_CHECKING:
    from ..framework.job import Job


class ContextFeatures(Algorithm):
    """Adds the colour and structure in and around each object: the features of the default recipe.

    Brightness and greenness are filtered at five scales for lines, spots and contrast, and averaged over the
    object, what is near it, and a wide surround. The filters see neither nodata nor the edges of tiles. Scales
    are in pixels, so compare only images of one pixel size.
    """

    key = "contextfeatures"
    title = "Context features"
    section = GROUP
    keywords = "texture, structure, hessian, gaussian, neighbours"

    def dialog(self) -> list[Any]:
        return [
            *objects_and_raster(),
            prefix(),
            *common.band_meanings(),
            p.layer_output("OUTPUT", "Context features", "The polygons, with some 230 more columns."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.colour import colour_image, spectral_image, typical_brightness
        from ...core.features.context import context_measures
        from ...core.zones.summary import measure_zones

        image = job.image("RASTER")
        spectral = spectral_image(image)
        # A fixed level where the scale is known, so that the columns of two flights can be compared.
        full_scale = spectral.bands[0].full_scale
        typical = (
            (0.4 if image.find("nir") is None else 0.2) * full_scale if full_scale else typical_brightness(spectral)
        )
        measures = context_measures(colour_image(spectral, typical))
        add_measures(job, image, lambda zones, runner: measure_zones(zones, measures, runner), batch=10_000)
