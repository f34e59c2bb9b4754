"""Class maps: one band whose values 1, 2, … have names and colours, and whose 0 is nodata."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..classes import MOST_CLASSES, Colour, class_colours
from ..errors import SwardMapError
from ..runner import Runner
from ..tiles import Window
from ..values import Categories
from .bands import Band
from .files import open_dataset
from .image import Image
from .writing import Layout


def class_map_layout(
    classes: Sequence[str], not_vegetation: Sequence[str] = (), colours: Sequence[Colour] = ()
) -> Layout:
    # Category names live in a sidecar file, which is often left behind when the map is copied.
    facts = {"SWARDMAP_CLASSES": json.dumps(classes), "SWARDMAP_NOT_VEGETATION": json.dumps(not_vegetation)}
    legend = list(zip(classes, colours or class_colours(classes)))
    return Layout([Band("class")], np.uint8, 0, categorical=True, classes=legend, metadata=facts)


@dataclass(frozen=True)
class ClassMap:
    image: Image
    classes: list[str]
    # The stored values in order, and the place of each in `classes`.
    values: np.ndarray
    codes: np.ndarray
    not_vegetation: Sequence[str] = ()

    @staticmethod
    def numbered(image: Image, classes: Sequence[str]) -> ClassMap:
        return ClassMap(image, list(classes), np.arange(1, len(classes) + 1, dtype=np.float32), np.arange(len(classes)))

    def read(self, window: Window) -> np.ndarray:
        """Places in `classes`, and −1 where there is no class."""
        stored = self.image.read(window)[0]
        places = np.searchsorted(self.values, stored).clip(max=len(self.values) - 1)
        return np.where(self.values[places] == stored, self.codes[places], -1)


def open_class_map(path: str, image: Image, runner: Runner) -> ClassMap:
    """Values without a category name are named by their number."""
    if len(image.bands) != 1:
        raise _not_a_class_map(image, f"has {len(image.bands)} bands")
    dataset = open_dataset(path)
    # GDAL reads the sidecar with the category names only once it is asked for the georeferencing.
    dataset.GetGeoTransform()
    band = dataset.GetRasterBand(1)
    ours = json.loads(dataset.GetMetadataItem("SWARDMAP_CLASSES") or "[]")
    names = {value: name for value, name in enumerate(band.GetCategoryNames() or ["", *ours]) if value and name}
    found = set(names)
    if not ours:
        for values in runner.map(partial(_values_in, image), image.grid.lattice):
            found.update(values)
            if len(found) > MOST_CLASSES or any(value != int(value) for value in values):
                raise _not_a_class_map(image, f"has fractions, or more than {MOST_CLASSES} different values")
    if not found:
        raise _not_a_class_map(image, "holds only 0 and nodata")
    not_vegetation = json.loads(dataset.GetMetadataItem("SWARDMAP_NOT_VEGETATION") or "[]")
    categories = Categories.of([names.get(value, value) for value in sorted(found)])
    return ClassMap(image, categories.names, np.array(sorted(found), np.float32), categories.codes, not_vegetation)


def _values_in(image: Image, window: Window) -> list[int]:
    values = image.read(window)
    return list(np.unique(values[~np.isnan(values) & (values != 0)]).tolist())


def _not_a_class_map(image: Image, reason: str) -> SwardMapError:
    return SwardMapError(f"“{image.name}” is not a class map: it {reason}. Choose a classified raster.")
