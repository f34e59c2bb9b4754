"""One call for each parameter of a dialog, with its help."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis import core as q

from .compat import several_names

POLYGONS = (q.QgsProcessing.SourceType.TypeVectorPolygon,)
LINES = (q.QgsProcessing.SourceType.TypeVectorLine,)
POINTS = (q.QgsProcessing.SourceType.TypeVectorPoint,)
ANY_TABLE = (q.QgsProcessing.SourceType.TypeVector,)

TYPED = " Type any of these, with commas: "
MODEL_FILES = "SwardMap models (*.swardmodel)"


def _explained(parameter: Any, text: str, advanced: bool = False) -> Any:
    parameter.setHelp(text)
    if advanced:
        parameter.setFlags(parameter.flags() | q.QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return parameter


def raster(name: str, title: str, text: str, optional: bool = False, advanced: bool = False) -> Any:
    return _explained(q.QgsProcessingParameterRasterLayer(name, title, optional=optional), text, advanced)


def rasters(name: str, title: str, text: str, optional: bool = False) -> Any:
    kind = q.QgsProcessing.SourceType.TypeRaster
    return _explained(q.QgsProcessingParameterMultipleLayers(name, title, kind, optional=optional), text)


def layers(name: str, title: str, text: str) -> Any:
    return _explained(q.QgsProcessingParameterMultipleLayers(name, title, ANY_TABLE[0]), text)


def raster_or_polygons(name: str, title: str, text: str) -> Any:
    kinds = [q.QgsProcessing.SourceType.TypeRaster, *POLYGONS]
    return _explained(q.QgsProcessingParameterMapLayer(name, title, types=kinds), text)


def layer(
    name: str,
    title: str,
    text: str,
    kinds: Sequence[Any] = POLYGONS,
    optional: bool = False,
    advanced: bool = False,
) -> Any:
    return _explained(
        q.QgsProcessingParameterFeatureSource(name, title, list(kinds), optional=optional), text, advanced
    )


def column(
    name: str,
    title: str,
    text: str,
    of: str,
    default: str | None = None,
    optional: bool = False,
    advanced: bool = False,
) -> Any:
    """Of any type, because QGIS reads every column of a CSV file as text."""
    # QGIS 3.22 refuses a required column that is left out, even when it has a default.
    parameter = q.QgsProcessingParameterField(name, title, default, of, optional=optional or default is not None)
    return _explained(parameter, text, advanced)


def columns(name: str, title: str, text: str, of: str, advanced: bool = False) -> Any:
    parameter = q.QgsProcessingParameterField(name, title, None, of, allowMultiple=True, optional=True)
    return _explained(parameter, text, advanced)


def integer(
    name: str, title: str, text: str, default: int | None, least: int, most: int, advanced: bool = False
) -> Any:
    kind = q.QgsProcessingParameterNumber.Type.Integer
    return _explained(
        q.QgsProcessingParameterNumber(name, title, kind, default, default is None, least, most), text, advanced
    )


def number(
    name: str, title: str, text: str, default: float | None, least: float, most: float, advanced: bool = False
) -> Any:
    """Optional when it has no default."""
    kind = q.QgsProcessingParameterNumber.Type.Double
    parameter = q.QgsProcessingParameterNumber(name, title, kind, default, default is None, least, most)
    if least == 0 or least >= 0.001:
        parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
    return _explained(parameter, text, advanced)


def choice(
    name: str, title: str, text: str, options: Sequence[str], advanced: bool = False, default: str | None = ""
) -> Any:
    """Unless another is given, the first option is the default. With None there is none, and the dialog shows none."""
    default = options[0] if default == "" else default
    parameter = q.QgsProcessingParameterEnum(name, title, list(options), False, default, default is None, True)
    parameter.setMetadata({"options": list(options)})
    return _explained(parameter, text, advanced)


def choices(name: str, title: str, text: str, options: Sequence[str], default: Sequence[str] = ()) -> Any:
    parameter = several_names(name, title, options, default)
    parameter.setMetadata({"options": list(options)})
    return _explained(parameter, text if parameter.type() == "enum" else f"{text}{TYPED}{', '.join(options)}.")


def flag(name: str, title: str, text: str, default: bool = False, advanced: bool = False) -> Any:
    return _explained(q.QgsProcessingParameterBoolean(name, title, default), text, advanced)


def string(name: str, title: str, text: str, default: str | None = None, advanced: bool = False) -> Any:
    return _explained(q.QgsProcessingParameterString(name, title, default, optional=True), text, advanced)


def crs(name: str, title: str, text: str, advanced: bool = False) -> Any:
    return _explained(q.QgsProcessingParameterCrs(name, title, optional=True), text, advanced)


def model(name: str, title: str, text: str, optional: bool = False) -> Any:
    return _explained(q.QgsProcessingParameterFile(name, title, optional=optional, fileFilter=MODEL_FILES), text)


def raster_output(name: str, title: str, text: str, optional: bool = False, ticked: bool = True) -> Any:
    return _explained(q.QgsProcessingParameterRasterDestination(name, title, None, optional, ticked), text)


def layer_output(name: str, title: str, text: str, optional: bool = False, polygons: bool = True) -> Any:
    kind = POLYGONS[0] if polygons else q.QgsProcessing.SourceType.TypeVectorAnyGeometry
    return _explained(q.QgsProcessingParameterFeatureSink(name, title, kind, None, optional), text)


def table_output(name: str, title: str, text: str) -> Any:
    return _explained(q.QgsProcessingParameterFeatureSink(name, title, ANY_TABLE[0], None, True), text)


def file_output(name: str, title: str, text: str, kinds: str, ticked: bool = True) -> Any:
    return _explained(q.QgsProcessingParameterFileDestination(name, title, kinds, None, True, ticked), text)


def folder_output(name: str, title: str, text: str) -> Any:
    return _explained(q.QgsProcessingParameterFolderDestination(name, title), text)


def figure(name: str, title: str) -> Any:
    return q.QgsProcessingOutputNumber(name, title)


def made_layer(name: str, title: str, is_raster: bool) -> Any:
    """A layer whose place the algorithm chooses."""
    return (q.QgsProcessingOutputRasterLayer if is_raster else q.QgsProcessingOutputVectorLayer)(name, title)
