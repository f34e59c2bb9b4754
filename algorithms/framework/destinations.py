"""Where each output is to go, settled before any work starts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)
from qgis.PyQt.QtCore import QUrl

from ...core.errors import SwardMapError

_INPUT_TYPES = ("raster", "source", "multilayer", "layer", "file")


class Destination(NamedTuple):
    """`kind` is `file`, `folder`, `memory`, `table` (of a GeoPackage) or `database` (also for appending)."""

    kind: str
    address: str

    @property
    def path(self) -> Path:
        return Path(self.address).resolve()


def destinations(algorithm: Any, parameters: dict[str, Any], context: Any) -> dict[str, Destination]:
    found = {}
    for definition in algorithm.destinationParameterDefinitions():
        value = parameters.get(definition.name())
        address = _text(value, context)
        if not address:
            continue
        in_file = re.fullmatch(r"""ogr:dbname='(.+)' table="(.+?)".*""", address)
        appends = isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping()
        if definition.type() == "sink" and (address == QgsProcessing.TEMPORARY_OUTPUT or address.startswith("memory:")):
            found[definition.name()] = Destination("memory", address)
        elif definition.type() == "sink" and not appends and (in_file or "|layername=" in address):
            found[definition.name()] = Destination(
                "table", "|layername=".join(in_file.groups()) if in_file else address
            )
        elif definition.type() == "sink" and (appends or re.match(r"\w{2,}:", address)):
            found[definition.name()] = Destination("database", address)
        else:
            found[definition.name()] = _on_disk(algorithm, definition, parameters, context)
    _refuse_clashes(found, dict(_inputs(algorithm, parameters, context)))
    return found


def _text(value: Any, context: Any) -> str:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    elif isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    return str(value.source()) if isinstance(value, QgsMapLayer) else str(value or "")


def _on_disk(algorithm: Any, definition: Any, parameters: dict[str, Any], context: Any) -> Destination:
    name, kind = definition.name(), definition.type()
    is_layer = kind in ("sink", "rasterDestination")
    address = (algorithm.parameterAsOutputLayer if is_layer else algorithm.parameterAsFileOutput)(
        parameters, name, context
    )
    if kind == "folderDestination":
        return Destination("folder", address)
    if Path(address).is_dir():
        raise SwardMapError(f"{name} is the folder “{address}”. Give the name of a file.")
    suffix = Path(address).suffix.lower()
    if kind == "rasterDestination" and suffix not in (".tif", ".tiff"):
        raise SwardMapError(f"{name} is “{Path(address).name}”, but rasters are written as GeoTIFF. End it in .tif.")
    if kind == "sink" and not QgsVectorFileWriter.driverForExtension(suffix):
        raise SwardMapError(f"{name} is “{Path(address).name}”, which is no vector format. End it in .gpkg.")
    return Destination("file", address)


def _inputs(algorithm: Any, parameters: dict[str, Any], context: Any) -> Iterator[tuple[str, str]]:
    """The source of each input, with its parameter's name."""
    for definition in algorithm.parameterDefinitions():
        values = parameters.get(definition.name()) if definition.type() in _INPUT_TYPES else None
        for value in values if isinstance(values, list) else [values]:
            if source := _text(value, context):
                layer = QgsProcessingUtils.mapLayerFromString(source, context, False)
                yield source if layer is None else layer.source(), definition.name()


def _file_and_table(address: str) -> tuple[Path, str | None]:
    table = re.search(r"\|layername=([^|]*)", address)
    path = address.partition("|")[0]
    if path.startswith("file:"):
        path = QUrl(path).toLocalFile()
    return Path(path).resolve(), table[1].casefold() if table else None


def _first_table(path: Path) -> str:
    """The one that QGIS opens when none is named."""
    tables = QgsProviderRegistry.instance().querySublayers(str(path))
    return str(tables[0].name()).casefold() if tables else ""


def input_files(algorithm: Any, parameters: dict[str, Any], context: Any) -> list[Path]:
    return [_file_and_table(source)[0] for source, _ in _inputs(algorithm, parameters, context) if len(source) < 1000]


def _refuse_clashes(outputs: dict[str, Destination], inputs: dict[str, str]) -> None:
    taken = [(*_file_and_table(source), f"the input {name}") for source, name in inputs.items() if len(source) < 1000]
    for name, destination in outputs.items():
        if destination.kind not in ("file", "table"):
            continue
        path, table = _file_and_table(destination.address)
        for other, other_table, owner in taken:
            same_file = path == other or (path.exists() and os.path.exists(other) and path.samefile(other))
            if same_file and (table is None or table == (other_table or _first_table(other))):
                raise SwardMapError(f"{name} would overwrite “{path}”, which is also {owner}. Choose another name.")
        taken.append((path, table, f"the output {name}"))
