from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from ..shared.textures import chosen_angles, chosen_levels, matrix_settings
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class Texture(Algorithm):
    """Measures the texture around each pixel, from the grey-level co-occurrence matrix (GLCM) of a moving window.

    The bands are mean, variance, entropy, homogeneity, contrast, dissimilarity, angular second moment and
    correlation. Neighbouring pixels are a pair when both are valid and in the window. The window is in pixels,
    so compare only images of one pixel size.
    """

    key = "texture"
    title = "Texture"
    section = GROUP
    keywords = "glcm, haralick, co-occurrence, entropy, homogeneity"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Raster", "A mosaic, or any other raster."),
            p.string("BAND", "Band", "Its name, role or number. Left empty, grey: the mean of the colour bands."),
            p.integer("RADIUS", "Radius (pixels)", "3 gives a window of 7 × 7. The time grows with it.", 3, 1, 50),
            *matrix_settings(levels=32),
            *common.band_meanings(),
            p.raster_output("OUTPUT", "Texture", "Eight bands, such as grey_glcm_contrast."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.grey_levels import grey_image, one_band
        from ...core.features.window_texture import texture_image
        from ...core.imagery.writing import write_image

        image = job.image("INPUT")
        grey = one_band(image, job.text("BAND")) if job.text("BAND") else grey_image(image)
        (levels,) = chosen_levels(job, grey)
        texture = texture_image(grey, levels, job.integer("RADIUS"), chosen_angles(job))
        write_image(
            job.outputs.file("OUTPUT", styles.ramp(0, levels.count - 1, styles.VIRIDIS)), texture, job.runner, "ZSTD"
        )
