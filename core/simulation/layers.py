"""Writing the trial's vector layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from ..imagery.crs import reference
from ..imagery.grid import Grid
from ..tiles import Window
from .site import CRS, NORTH, WEST

NOTICE = "Simulated by SwardMap. Nothing here was measured, and no accuracy may be claimed from it."
FIELD_TYPES = {str: ogr.OFTString, int: ogr.OFTInteger, float: ogr.OFTReal}

Feature = tuple[ogr.Geometry, Mapping[str, object]]


def point(x: float, y: float, z: float) -> ogr.Geometry:
    return ogr.CreateGeometryFromWkt(f"POINT Z ({WEST + x:.3f} {NORTH - y:.3f} {z:.3f})")


def polygon(corners: np.ndarray) -> ogr.Geometry:
    ring = ", ".join(f"{WEST + x:.4f} {NORTH - y:.4f}" for x, y in [*corners, corners[0]])
    return ogr.CreateGeometryFromWkt(f"POLYGON (({ring}))")


def box(grid: Grid, window: Window) -> ogr.Geometry:
    corners = np.array(
        [window[:2], (window.x, window.bottom), (window.right, window.bottom), (window.right, window.y), window[:2]]
    )
    return ogr.CreateGeometryFromWkt(
        "POLYGON((" + ",".join(f"{x} {y}" for x, y in grid.to_map(corners.astype(float))) + "))"
    )


def write_layer(path: Path, features: Sequence[Feature], description: str) -> None:
    """A GeoPackage with the geometry type and the columns of the first feature."""
    path.unlink(missing_ok=True)
    # A GeoPackage records when it was written, which would make every run's file differ.
    theirs = gdal.GetThreadLocalConfigOption("OGR_CURRENT_DATE", None)
    gdal.SetThreadLocalConfigOption("OGR_CURRENT_DATE", "2000-01-01T00:00:00.000Z")
    try:
        _write(path, features, description)
    finally:
        gdal.SetThreadLocalConfigOption("OGR_CURRENT_DATE", theirs)


def _write(path: Path, features: Sequence[Feature], description: str) -> None:
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    dataset.StartTransaction()
    geometry, attributes = features[0]
    layer = dataset.CreateLayer(path.stem, reference(CRS), geometry.GetGeometryType())
    layer.SetMetadataItem("DESCRIPTION", description)
    for name, value in attributes.items():
        layer.CreateField(ogr.FieldDefn(name, FIELD_TYPES[type(value)]))
    for geometry, attributes in features:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(geometry)
        for name, value in attributes.items():
            feature.SetField(name, value)
        layer.CreateFeature(feature)
    dataset.CommitTransaction()
