"""From QGIS raster layers to Images, with what only the layer knows: its CRS and its nodata values."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingUtils, QgsRasterLayer

from ...core.errors import SwardMapError
from ...core.imagery.image import Image
from ...core.imagery.opening import Overrides, open_images
from ...core.runner import Runner


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    wkt = str(crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)) if crs.isValid() else ""
    # These are a GeoPackage's words for having none.
    return "" if '"Undefined geographic SRS"' in wkt or '"Undefined Cartesian SRS"' in wkt else wkt


def crs_of(wkt: str) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(wkt) if wkt else QgsCoordinateReferenceSystem()


def raster_layers(values: Sequence[Any], context: Any) -> list[QgsRasterLayer]:
    """One by one, because QGIS drops from a list the layers that it cannot load."""
    layers = []
    for value in values:
        layer = value
        if isinstance(value, str):
            layer = QgsProcessingUtils.mapLayerFromString(value, context, True, QgsProcessingUtils.LayerHint.Raster)
        if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
            raise SwardMapError(f"“{value}” cannot be opened as a raster. Check the path.")
        if layer.providerType() != "gdal":
            raise SwardMapError(f"“{layer.name()}” is not a file. Export it as a GeoTIFF first.")
        layers.append(layer)
    return layers


def path_of(layer: QgsRasterLayer) -> str:
    path = str(layer.source()).partition("|")[0]
    # Workers on a cluster have working folders of their own.
    return os.path.abspath(path) if os.path.exists(path) else path


def open_layers(
    layers: Sequence[QgsRasterLayer], roles: str, value_scale: float | None, one_series: bool, runner: Runner
) -> list[Image]:
    files = [(path_of(layer), _overrides(layer, value_scale)) for layer in layers]
    images = open_images(files, roles, one_series)
    for image in images:
        bands = (band.name if band.role in (None, band.name) else f"{band.name} ({band.role})" for band in image.bands)
        runner.info(f"The bands of “{image.name}”: {', '.join(bands)}.")
        if image.paletted and image.band_names != ["class"]:
            runner.info(
                f"“{image.name}” has a palette, and its numbers are read, not their colours. "
                "If it is a photograph, expand it first with GDAL's “PCT to RGB”."
            )
        if not image.grid.crs:
            runner.warn(f"“{image.name}” has no CRS, so lengths and areas are in its own map units.")
    return images


def _overrides(layer: QgsRasterLayer, value_scale: float | None) -> Overrides:
    provider = layer.dataProvider()
    numbers = range(1, layer.bandCount() + 1)
    nodata = {
        number: tuple(
            (_or_else(span.min(), -math.inf), _or_else(span.max(), math.inf))
            for span in provider.userNoDataValues(number)
        )
        for number in numbers
    }
    ignored = (n for n in numbers if provider.sourceHasNoDataValue(n) and not provider.useSourceNoDataValue(n))
    return Overrides(
        layer.name(),
        crs=wkt_of(layer.crs()),
        value_scale=value_scale,
        nodata=nodata,
        ignored_nodata=frozenset(ignored),
    )


def _or_else(limit: float, unlimited: float) -> float:
    return unlimited if math.isnan(limit) else limit
