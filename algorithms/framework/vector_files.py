"""Creating vector files."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from osgeo import ogr
from qgis.core import QgsFeatureSource, QgsFields, QgsVectorFileWriter, QgsVectorLayer

from ...core.errors import SwardMapError

INDEXED = QgsFeatureSource.SpatialIndexPresence.SpatialIndexPresent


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


def require_whole(path: Path, count: int) -> None:
    """QGIS says nothing when the last of a file does not fit on the disk."""
    layer = QgsVectorLayer(str(path), "", "ogr", QgsVectorLayer.LayerOptions(False))
    found = max(layer.featureCount(), 0) if layer.isValid() else 0
    # A GeoPackage's index is written last.
    lacks_index = path.suffix.lower() == ".gpkg" and layer.isSpatial() and layer.hasSpatialIndex() != INDEXED
    if found < count or lacks_index or not shutil.disk_usage(path.parent).free:
        raise write_failure(f"“{path.name}” is incomplete, with {found} of its {count} rows.")


def write_table(layer: Any, path: Path, table: str, context: Any) -> None:
    """Add a layer to a GeoPackage. QGIS's own sink cannot, while an input from that file is open.

    It is written under another name, so that an earlier table is dropped only once this one is whole.
    """
    options = _options(path)
    options.layerName = f"{table} (unfinished)"
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    error, said, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context.transformContext(), options)
    if error:
        raise write_failure(said)
    try:
        database = ogr.Open(str(path), update=True)
        written = database and database.GetLayerByName(options.layerName)
        if written is None or sum(1 for _ in written) != layer.featureCount():
            raise write_failure(f"“{table}” is incomplete.")
        written.ResetReading()
        database.StartTransaction()
        if database.GetLayerByName(table) is not None:
            database.DeleteLayer(database.GetLayerByName(table).GetName())
        if written.Rename(table) or database.CommitTransaction():
            raise write_failure(f"“{table}” could not be replaced.")
    except RuntimeError as failure:
        raise write_failure(str(failure)) from None
