"""Creating vector files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFields, QgsVectorFileWriter

from ...core.errors import SwardMapError


def write_failure(said: str) -> SwardMapError:
    return SwardMapError(f"The layer could not be written. Check that the disk has room. QGIS says: {said}")


def _options(path: Path) -> Any:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.fileEncoding = "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(options.driverName)
    return options


def open_file(path: Path, context: Any, fields: QgsFields, geometry_type: Any, crs: Any) -> QgsVectorFileWriter:
    writer = QgsVectorFileWriter.create(
        str(path), fields, geometry_type, crs, context.transformContext(), _options(path)
    )
    if writer.hasError():
        raise write_failure(writer.errorMessage())
    return writer


def write_table(layer: Any, path: Path, table: str, context: Any) -> None:
    """Add a layer to a GeoPackage. QGIS's own sink cannot, while an input from that file is open."""
    options = _options(path)
    options.layerName = table
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    error, said, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context.transformContext(), options)
    if error:
        raise write_failure(said)
