from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class His(Algorithm):
    """Converts red, green and blue to hue, intensity and saturation, each from 0 to 255.

    The values equal those of GRASS's i.rgb.his. Bands of 16 bits or floats are rescaled first.
    """

    key = "his"
    title = "Hue, intensity and saturation"
    section = GROUP
    keywords = "his, hsi, hls, colour, color"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "A raster with red, green and blue bands."),
            *common.band_meanings(),
            p.raster_output("OUTPUT", "HIS", "The bands hue, intensity and saturation."),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery.his import his_image
        from ...core.imagery.writing import write_image

        image = his_image(job.image("INPUT"))
        write_image(job.outputs.file("OUTPUT", styles.ramp(0, 255, styles.HUES)), image, job.runner)
