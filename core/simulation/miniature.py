"""The smallest field that the tools can train on. Running them on it compiles their kernels."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

WEST, NORTH, PIXEL, EPSG = 500_000.0, 5_650_000.0, 0.002, 32631
# Wider than a tile, because seams have kernels of their own.
WIDTH, HEIGHT, STRIPE = 576, 48, 48
COLOURS = {"clover": (55, 120, 60), "grass": (95, 160, 50), "soil": (135, 105, 85)}


def write_mosaic(folder: Path, bands: int) -> str:
    stripes = np.arange(WIDTH) // STRIPE % len(COLOURS)
    colours = np.array(list(COLOURS.values()))[stripes].T[np.arange(bands) % 3, None]
    values = colours + np.random.default_rng(0).integers(-12, 13, (bands, HEIGHT, WIDTH))
    dataset, system = gdal_array.OpenArray(values.astype(np.uint8)), osr.SpatialReference()
    system.ImportFromEPSG(EPSG)
    dataset.SetProjection(system.ExportToWkt())
    dataset.SetGeoTransform((WEST, PIXEL, 0, NORTH, 0, -PIXEL))
    path = str(folder / f"bands{bands}.tif")
    gdal.GetDriverByName("GTiff").CreateCopy(path, dataset, options=["PHOTOMETRIC=RGB"] * (bands == 3))
    return path


def write_patches(folder: Path) -> str:
    """One in each stripe, with its `class`."""
    features = []
    for stripe in range(WIDTH // STRIPE):
        corners = np.array([(4, 4), (44, 4), (44, 44), (4, 44), (4, 4)]) + np.array([stripe * STRIPE, 0])
        ring = (corners * (PIXEL, -PIXEL) + (WEST, NORTH)).tolist()
        name = list(COLOURS)[stripe % len(COLOURS)]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"class": name}, "geometry": geometry})
    path, crs = folder / "patches.geojson", {"type": "name", "properties": {"name": f"EPSG:{EPSG}"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}), encoding="utf-8")
    return str(path)
