"""The values of an algorithm's parameters, as the core wants them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProperty,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.errors import SwardMapError, listed
from ...core.runner import Runner
from .compat import plain_value

if TYPE_CHECKING:
    from ...core.imagery.classmap import ClassMap
    from ...core.imagery.image import Image
    from .layers import Layer


class Inputs:
    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, runner: Runner) -> None:
        self.algorithm, self.parameters, self.context, self.runner = algorithm, parameters, context, runner

    def given(self, name: str) -> bool:
        value = self._value(name)
        return self.algorithm.parameterDefinition(name) is not None and value not in (None, "", [])

    def _value(self, name: str) -> Any:
        value = self.parameters.get(name)
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return None if type(value).__name__ == "QVariant" and plain_value(value) is None else value

    def _as(self, kind: str, name: str) -> Any:
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def integer(self, name: str) -> int:
        return int(self._as("Int", name))

    def number(self, name: str) -> float:
        value = float(self._as("Double", name))
        if not math.isfinite(value):
            raise SwardMapError(f"{name} must be a number.")
        return value

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.given(name) else None

    def numbers(self, name: str, kind: type, least: float, most: float) -> list[Any]:
        """A typed list such as `5, 10`. With semicolons or spaces between them, numbers may have decimal commas."""
        text = " ".join(map(str, self._listed(name))).strip("[] ")
        words = re.split(r",?\s+|;\s*", text) if re.search(r"[\s;]", text) else text.split(",")
        try:
            values = [kind(word.replace(",", ".")) for word in words if word]
        except ValueError:
            values = [math.nan]
        if not all(least <= value <= most for value in values):
            numbers = "whole numbers" if kind is int else "numbers"
            raise SwardMapError(f"{name} is “{text}”. Give {numbers} from {least:g} to {most:g}, like 5, 10.")
        return list(dict.fromkeys(values))

    def flag(self, name: str) -> bool:
        return bool(self._as("Boolean", name))

    def text(self, name: str) -> str:
        return str(self._as("String", name) or self.algorithm.parameterDefinition(name).defaultValue() or "").strip()

    def path(self, name: str) -> Path:
        return Path(self._as("File", name))

    def choice(self, name: str) -> str:
        if not (chosen := self.choices(name)):
            options = self.algorithm.parameterDefinition(name).metadata()["options"]
            raise SwardMapError(f"Choose {name} from {listed(options)}.")
        return chosen[0]

    def choices(self, name: str) -> list[str]:
        """Read here, because QGIS replaces a name that it does not know with the default."""
        definition = self.algorithm.parameterDefinition(name)
        options = {option.casefold(): option for option in definition.metadata()["options"]}
        value = self._value(name) if self.given(name) else definition.defaultValue() or []
        items = value if isinstance(value, list) else [value]
        words = [word.strip() for item in items for word in str(item).split(",") if word.strip()]
        for word in words:
            if word.casefold() not in options:
                raise SwardMapError(f"{name} cannot be “{word}”. Choose from {listed(options.values(), 50)}.")
        return list(dict.fromkeys(options[word.casefold()] for word in words))

    def names(self, name: str, among: Sequence[str] = ()) -> list[str]:
        """Several column names. They may also come as one text with commas or semicolons."""
        items = [str(item) for item in self._listed(name)]
        parts = ([item] if item in among else item.replace(";", ",").split(",") for item in items)
        return list(dict.fromkeys(part.strip() for group in parts for part in group if part.strip()))

    def layer(self, name: str) -> Layer:
        from .layers import Layer
        from .sheets import below_title

        source = self._as("Source", name)
        if source is None:
            raise SwardMapError(self.algorithm.invalidSourceError(self.parameters, name))
        title = self.algorithm.parameterDefinition(name).description()
        shown = Layer(source, title, self.context.transformContext(), self.runner)
        whole = None if shown.has_geometry else self._as("VectorLayer", name)
        if whole is None or whole.featureCount() != source.featureCount():
            return shown
        own = (
            item.name()
            for item in self.algorithm.parameterDefinitions()
            if item.type() == "field" and item.parentLayerParameterName() == name
        )
        headed = below_title(whole, [column for item in own for column in self.names(item)], self.context, self.runner)
        return shown if headed is None else Layer(headed, title, shown.transform_context, self.runner, shown.columns)

    def layers(self, name: str) -> list[Layer]:
        from .layers import Layer

        sources = (QgsProcessingFeatureSource(layer, self.context) for layer in self.vector_layers(name))
        return [Layer(source, name, self.context.transformContext(), self.runner) for source in sources]

    def vector_layers(self, name: str) -> list[QgsVectorLayer]:
        found = [layer for layer in self._as("LayerList", name) if isinstance(layer, QgsVectorLayer)]
        if len(found) < len(self._listed(name)):
            raise SwardMapError(
                f"Not all layers of {name} can be opened as vector layers or tables. Check their paths."
            )
        return found

    def _listed(self, name: str) -> list[Any]:
        value = self._value(name) if self.given(name) else []
        return value if isinstance(value, list) else [value]

    def optional_layer(self, name: str) -> Layer | None:
        return self.layer(name) if self.given(name) else None

    def is_raster(self, name: str) -> bool:
        return not isinstance(self._value(name), QgsProcessingFeatureSourceDefinition) and isinstance(
            self._as("Layer", name), QgsRasterLayer
        )

    def class_map(self, name: str, runner: Runner) -> ClassMap:
        from ...core.imagery.classmap import open_class_map
        from .rasters import path_of

        return open_class_map(path_of(self.raster_layers(name)[0]), self.image(name, with_roles=False), runner)

    def raster_layers(self, name: str) -> list[Any]:
        from .rasters import raster_layers

        values = self._listed(name)
        if values and self.algorithm.parameterDefinition(name).type() != "multilayer":
            values = [self._as("RasterLayer", name) or values[0]]
        return raster_layers(values, self.context)

    def images(self, name: str, with_roles: bool = True, one_series: bool = False) -> list[Image]:
        """`with_roles` says whether BANDS and VALUE_SCALE are about these rasters."""
        from .rasters import open_layers

        roles = self.text("BANDS") if with_roles and self.given("BANDS") else ""
        scale = self.optional_number("VALUE_SCALE") if with_roles else None
        return open_layers(self.raster_layers(name), roles, scale, one_series, self.runner)

    def image(self, name: str, with_roles: bool = True) -> Image:
        images = self.images(name, with_roles)
        if not images:
            raise SwardMapError(f"Choose a raster for {name}.")
        return images[0]

    def optional_image(self, name: str) -> Image | None:
        return self.image(name, with_roles=False) if self.given(name) else None

    def masked_image(self, name: str) -> Image:
        from ...core.zones.rasterising import masked

        image, mask = self.image(name), self.optional_layer("MASK")
        return image if mask is None else masked(image, mask.read(crs=image.grid.crs).polygons, mask.label)
