"""The parameters of multiresolution segmentation, for each dialog that has them."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError, listed
from ..framework import parameters as p

if TYPE_CHECKING:
    from ...core.imagery.image import Image
    from ...core.segmentation.multiresolution import Multiresolution
    from ..framework.job import Job

SCALES = (0.001, 10_000)
# Below this sum of the bands' weighted standard deviations, colour hardly counts beside shape.
FAINT_COLOUR = 2


def scale(more: str = "", advanced: bool = False, default: float = 10) -> Any:
    text = "Two segments merge while that adds less heterogeneity than its square. Larger gives larger segments."
    return p.number("SCALE", "Scale", text + more, default, *SCALES, advanced)


def shape(advanced: bool = False) -> list[Any]:
    return [
        p.number("SHAPE", "Shape", "The weight of shape. The rest is that of colour.", 0.1, 0, 0.9, advanced),
        p.number(
            "COMPACTNESS",
            "Compactness",
            "Within shape, the weight of being compact. The rest is that of a smooth outline.",
            *(0.5, 0, 1, advanced),
        ),
    ]


def weights() -> Any:
    return p.string(
        "WEIGHTS",
        "Band weights",
        "One for each band, such as 1, 1, 1, 2, or one for all. Left empty, 1. For reflectance and 16-bit images, "
        "“auto” makes the spectral bands count as those of an 8-bit image.",
    )


def read_criterion(job: Job, image: Image, scale: float) -> Multiresolution:
    from ...core.segmentation.multiresolution import Multiresolution

    settings = Multiresolution(scale, job.number("SHAPE"), job.number("COMPACTNESS"), _read_weights(job, image))
    spread = image.sample(10_000).std(axis=1) @ settings.weights
    if settings.shape and 0 < spread < FAINT_COLOUR:
        job.runner.warn(
            f"The values of “{image.name}” vary so little that shape decides nearly alone. For colour to count as "
            f"in an 8-bit image, multiply WEIGHTS by about {float(f'{100 / spread:.1g}'):g}."
        )
    return settings


def _read_weights(job: Job, image: Image) -> tuple[float, ...]:
    text, count = job.text("WEIGHTS") or "1", len(image.bands)
    if text.casefold() == "auto":
        return _like_eight_bits(image)
    try:
        values = tuple(map(float, re.split(r"[,;\s]+", text.strip("[], "))))
    except ValueError:
        values = (math.nan,)
    if len(values) not in (1, count) or not all(0 <= value <= 1e9 for value in values) or not any(values):
        raise SwardMapError(
            f"WEIGHTS is “{text}”. Give “auto”, one number for all bands, or one for each of "
            f"{listed(image.band_names)}. None may be negative, and one must be above 0."
        )
    return values * (count // len(values))


def _like_eight_bits(image: Image) -> tuple[float, ...]:
    from ...core.features.colour import level_weight, typical_brightness
    from ...core.imagery.bands import USUAL_WAVELENGTH

    everything = range(len(image.bands))
    spectral = [place for place in everything if image.bands[place].role in USUAL_WAVELENGTH] or everything
    weight = level_weight(image.bands[spectral[0]].full_scale, typical_brightness(image.select(spectral)))
    return tuple(weight if place in spectral else 1 for place in everything)
