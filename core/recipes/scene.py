"""From a recipe and a flight to segments and their table. Training and applying both go through here."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import SwardMapError
from ..features.colour import LEVEL, colour_image, level_weight, spectral_image, typical_brightness
from ..features.conditions import other_conditions
from ..features.context import context_measures
from ..features.shape import SegmentShapes
from ..features.statistics import Moments
from ..imagery.aligning import align, stack
from ..imagery.bands import COLOURS
from ..imagery.height import require_canopy
from ..imagery.his import his_image, unknown_scale
from ..imagery.image import Image
from ..imagery.indices import index_image, study_indices
from ..runner import Runner
from ..segmentation.engines import segment_with
from ..segmentation.meanshift import MeanShift, derive_range_radius
from ..segmentation.multiresolution import Multiresolution
from ..zones.polygons import Polygons
from ..zones.rasterising import masked
from ..zones.segments import Segments
from ..zones.summary import Measure
from .matching import common_scale, match_image, scaled
from .recipe import Merging, Recipe, Segmenting, bands_of


class Choices(NamedTuple):
    """What the user asks for. None leaves it to the recipe."""

    features: str = "default"
    engine: str = "builtin"
    spatial_radius: int | None = None
    range_radius: float | None = None
    min_size: int | None = None
    # In place of mean shift.
    merging: Merging | None = None


def make_recipe(mosaic: Image, uses_height: bool, choices: Choices) -> Recipe:
    spectral = spectral_image(mosaic)
    full_scale = common_scale(spectral)
    if choices.features == "default":
        spatial_radius, range_radius, min_size = 5, derive_range_radius(spectral), 12
    elif full_scale is None:
        raise unknown_scale("The recipe pranga2024", mosaic)
    elif _as_digital_numbers(spectral):
        spatial_radius, range_radius, min_size = 10, 10 * full_scale / 255, 30
    else:
        spatial_radius, range_radius, min_size = 5, 0.01 * full_scale, 2
    return Recipe(
        choices.features,
        bands_of(spectral),
        full_scale,
        typical_brightness(spectral),
        mosaic.grid.pixel_size if mosaic.grid.crs else None,
        uses_height,
        choices.merging
        or Segmenting(
            choices.engine,
            choices.spatial_radius or spatial_radius,
            choices.range_radius or range_radius,
            choices.min_size or min_size,
        ),
    )


def _is_colour(spectral: Image) -> bool:
    return {band.role for band in spectral.bands} == set(COLOURS)


def _as_digital_numbers(spectral: Image) -> bool:
    """The clover study has one set of parameters for values up to 255, and one for reflectance."""
    return _is_colour(spectral) or common_scale(spectral) == 255


@dataclass(frozen=True)
class Scene:
    """A flight as a recipe sees it."""

    recipe: Recipe
    spectral: Image
    height: Image | None

    @staticmethod
    def of(recipe: Recipe, mosaic: Image, height: Image | None, runner: Runner) -> Scene:
        if recipe.uses_height and height is None:
            raise SwardMapError(f"The model uses canopy height. Give that of “{mosaic.name}” in HEIGHT.")
        if height is not None and not recipe.uses_height:
            runner.info("The model was trained without canopy height, so HEIGHT is not used.")
        if height is not None and recipe.uses_height:
            require_canopy(height)
        spectral = match_image(recipe, mosaic, runner)
        return Scene(recipe, spectral, align(height, spectral.grid) if height and recipe.uses_height else None)

    @property
    def colour(self) -> Image:
        return colour_image(self.spectral, self.recipe.brightness)

    @property
    def _gain(self) -> float:
        if self.recipe.features == "default":
            return LEVEL / self.recipe.brightness
        return (255 if _as_digital_numbers(self.spectral) else 1) / (self.recipe.full_scale or 1)

    def _layers(self) -> Image:
        """What is segmented."""
        full_scale = self.recipe.full_scale
        image = scaled(self.spectral, self._gain, full_scale and full_scale * self._gain)
        if self.recipe.features == "default":
            return image
        image = his_image(image, keep=True) if _is_colour(image) else image
        return stack([image, self.height]) if self.height else image

    def to_segment(self, region: Polygons | None) -> tuple[Image, MeanShift | Multiresolution]:
        layers = self._layers()
        return layers if region is None else masked(layers, region), self._settings(len(layers.bands))

    def _settings(self, bands: int) -> MeanShift | Multiresolution:
        chosen = self.recipe.segmenting
        side = min(2 * chosen.scale, 256) if isinstance(chosen, Merging) else 4 * math.sqrt(chosen.min_size)
        # Smooth soil would be one huge segment, which no patch covers and whose features are like no other's.
        dice = max(16, math.ceil(side)) if self.recipe.features == "default" else 0
        if isinstance(chosen, Segmenting):
            return MeanShift(chosen.spatial_radius, chosen.range_radius * self._gain, chosen.min_size, dice)
        weight = level_weight(self.recipe.full_scale, self.recipe.brightness) / self._gain
        return Multiresolution(chosen.scale, chosen.shape, chosen.compactness, (weight,) * bands, dice)

    def segment(self, region: Polygons | None, runner: Runner) -> Segments:
        """Only inside the region, if there is one. Context features still see what lies around it."""
        return segment_with(self.recipe.segmenting.engine, *self.to_segment(region), runner)

    def measures(self) -> list[Measure]:
        if self.recipe.features == "default":
            return context_measures(self.colour, self.height)
        layers = self._layers()
        with_indices = index_image(layers, study_indices(layers)[0], keep=True)
        return [Moments(with_indices, ("mean", "std")), SegmentShapes(layers.grid)]

    def variants(self) -> list[Scene]:
        """The scene under other conditions, to train on as well."""
        images = other_conditions(self.spectral) if self.recipe.features == "default" else []
        return [replace(self, spectral=image) for image in images]
