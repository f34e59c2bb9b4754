from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from ..shared.textures import chosen_angles, chosen_levels, matrix_settings
from . import GROUP
from .measuring import add_measures, objects_and_raster, prefix

if TYPE_CHECKING:
    from ..framework.job import Job


class ObjectTexture(Algorithm):
    """Adds the texture of every band to each polygon, from its grey-level co-occurrence matrix (GLCM).

    The measures are mean, standard deviation, entropy, homogeneity, contrast, dissimilarity, angular second
    moment and correlation. Neighbouring pixels are a pair when both are valid and at least one is in the
    polygon. A polygon without any pair gets NULL.
    """

    key = "objecttexture"
    title = "Object texture"
    section = GROUP
    keywords = "glcm, haralick, co-occurrence, entropy, homogeneity"

    def dialog(self) -> list[Any]:
        return [
            *objects_and_raster(),
            *matrix_settings(levels=256),
            p.flag(
                "BOTH_INSIDE",
                "Only pairs inside the polygon",
                "Otherwise the ring of pixels around it takes part too.",
                advanced=True,
            ),
            prefix(),
            *common.band_meanings(),
            p.layer_output("OUTPUT", "Object texture", "The polygons, with columns such as red_glcm_contrast."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features import object_texture
        from ...core.zones.summary import measure_zones

        image = job.image("RASTER")
        levels, angles = chosen_levels(job, image), chosen_angles(job)
        measure = object_texture.ObjectTexture(image, levels, angles, job.flag("BOTH_INSIDE"))
        add_measures(job, image, lambda zones, runner: measure_zones(zones, [measure], runner))
