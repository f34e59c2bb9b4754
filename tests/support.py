"""Small files for tests, and ways to run algorithms and read what they wrote."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import processing
from osgeo import gdal, gdal_array, ogr, osr
from qgis.core import QgsProcessingFeedback, QgsVectorLayer
from scipy import ndimage

from standalone import qgis_process

gdal.UseExceptions()

WEST, NORTH = 500_000.0, 5_650_000.0
RGB = ["red", "green", "blue"]

E = np.array(
    [
        [10, 12, 14, 50, 52, 54],
        [11, 13, 30, 51, 53, 55],
        [12, 14, 16, 52, 90, 56],
        [20, 22, 24, 26, 58, 57],
        [21, 23, 25, 27, 59, 80],
    ],
    np.uint8,
)


def system(crs):
    reference = osr.SpatialReference()
    reference.SetFromUserInput(crs)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def raster(path, values, names=(), nodata=None, alpha=None, pixel=1.0, crs="EPSG:32631", transform=None, options=()):
    """`alpha` is the number of the band that is tagged so."""
    values = np.asarray(values)
    values = values.reshape(-1, *values.shape[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype.type)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[:0:-1], len(values), kind, list(options))
    dataset.SetGeoTransform(transform or (WEST, pixel, 0, NORTH, 0, -pixel))
    if crs:
        dataset.SetProjection(system(crs).ExportToWkt())
    for number, plane in enumerate(values, 1):
        band = dataset.GetRasterBand(number)
        if number <= len(names):
            band.SetDescription(names[number - 1])
        if number == alpha:
            band.SetColorInterpretation(gdal.GCI_AlphaBand)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        band.WriteArray(plane)
    return str(path)


def pixels(path):
    """As floats, with NaN for nodata."""
    dataset = gdal.Open(str(path))
    values = dataset.ReadAsArray().astype(float)
    values[values == dataset.GetRasterBand(1).GetNoDataValue()] = np.nan
    return values


def labels_in(path):
    return np.nan_to_num(pixels(path)).astype(np.int64)


def band_names(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(number + 1).GetDescription() for number in range(dataset.RasterCount)]


def class_names(path):
    """Each pixel's class name, and "" for nodata."""
    dataset = gdal.Open(str(path))
    # GDAL reads the sidecar with the names only once it is asked for the georeferencing.
    dataset.GetGeoTransform()
    return np.array(dataset.GetRasterBand(1).GetCategoryNames(), object)[dataset.ReadAsArray()]


def ring(points, pixel=1.0):
    """From pixel coordinates."""
    return (
        "("
        + ",".join(f"{float(WEST + x * pixel)!r} {float(NORTH - y * pixel)!r}" for x, y in [*points, points[0]])
        + ")"
    )


def box(x0, y0, x1, y1, pixel=1.0):
    return f"POLYGON({ring([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], pixel)})"


def point(x, y, pixel=1.0):
    return f"POINT({WEST + x * pixel} {NORTH - y * pixel})"


def vector(path, wkts, crs="EPSG:32631", to=None, **columns):
    """A GeoPackage. With `to`, the geometries are moved into that CRS."""
    geometries = [ogr.CreateGeometryFromWkt(wkt) if wkt else None for wkt in wkts]
    source = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    kind = next((geometry.GetGeometryType() for geometry in geometries if geometry), ogr.wkbPolygon)
    layer = source.CreateLayer(path.stem, system(to or crs) if crs else None, kind)
    columns = {name: np.array(values, object).tolist() for name, values in columns.items()}
    for name, values in columns.items():
        example = next((value for value in values if value is not None), "")
        kinds = {str: ogr.OFTString, int: ogr.OFTInteger, float: ogr.OFTReal}
        layer.CreateField(ogr.FieldDefn(name, kinds[type(example)]))
    layer.StartTransaction()
    for row, geometry in enumerate(geometries):
        feature = ogr.Feature(layer.GetLayerDefn())
        if geometry and to:
            geometry.Transform(osr.CoordinateTransformation(system(crs), system(to)))
        feature.SetGeometry(geometry)
        for name, values in columns.items():
            feature.SetField(name, values[row])
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def features(layer):
    layer = layer if isinstance(layer, QgsVectorLayer) else QgsVectorLayer(str(layer), "", "ogr")
    assert layer.isValid()
    return list(layer.getFeatures())


def records(layer):
    """A dictionary for each feature, with None for NULL."""
    rows = [dict(zip(feature.fields().names(), feature.attributes())) for feature in features(layer)]
    return [
        {name: None if hasattr(cell, "isNull") and cell.isNull() else cell for name, cell in row.items()}
        for row in rows
    ]


def column(layer, name):
    return [row[name] for row in records(layer)]


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines.append(text)

    pushWarning = pushInfo

    @property
    def text(self):
        return "\n".join(self.lines)


def run(algorithm, log=None, **parameters):
    parameters = {name: str(value) if hasattr(value, "with_name") else value for name, value in parameters.items()}
    return processing.run(algorithm if ":" in algorithm else f"swardmap:{algorithm}", parameters, feedback=log)


def made(algorithm, log=None, **parameters):
    """The temporary OUTPUT of an algorithm."""
    return run(algorithm, log, **{"OUTPUT": "TEMPORARY_OUTPUT", **parameters})["OUTPUT"]


def command(algorithm, **parameters):
    pairs = [
        (name, item) for name, value in parameters.items() for item in (value if isinstance(value, list) else [value])
    ]
    return [
        qgis_process(),
        "run",
        f"swardmap:{algorithm}",
        "--",
        *(f"{name}={value}" for name, value in pairs),
    ]


def in_batch(environment, algorithm, **parameters):
    return subprocess.run(command(algorithm, **parameters), env=environment, capture_output=True, text=True)


def in_raster_order(labels):
    """Renumbered 1, 2, … by first pixel, with 0 kept."""
    values, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    ranks = np.argsort(np.argsort(np.where(values == 0, -1, firsts))) + (values[0] != 0)
    return ranks[places].reshape(labels.shape)


def digest(labels):
    return hashlib.sha256(in_raster_order(labels).astype("<u4").tobytes()).hexdigest()[:16]


def identical_share(labels, reference):
    """The share of the reference's segments that `labels` has too, pixel for pixel."""
    ours, theirs = labels[reference > 0], reference[reference > 0]
    pairs, sizes = np.unique(ours << 32 | theirs, return_counts=True)
    same = (np.bincount(labels.ravel())[pairs >> 32] == sizes) & (np.bincount(theirs)[pairs & 0xFFFFFFFF] == sizes)
    return same.sum() / len(np.unique(theirs))


def blotches(height, width, bands=3, seed=0, cell=9):
    """An 8-bit picture of noisy, overlapping patches."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    rows, columns = (y + 4 * np.sin(x / 7)).astype(int) // cell, (x + 4 * np.sin(y / 5)).astype(int) // cell
    colours = random.integers(20, 230, (bands, height // cell + 2, width // cell + 2))
    return (colours[:, rows, columns] + random.integers(-9, 10, (bands, height, width))).astype(np.uint8)


def metrics(algorithm, log=None, **parameters):
    """The figures of a run. Its page is drawn too, so that every template is tried."""
    outputs = {"OUTPUT_METRICS": "TEMPORARY_OUTPUT", "OUTPUT_REPORT": "TEMPORARY_OUTPUT"}
    results = run(algorithm, log, **{**outputs, **parameters})
    page = Path(results["OUTPUT_REPORT"]).read_text(encoding="utf-8")
    assert "None" not in re.sub(r'src="[^"]*"', "", page)
    return {**json.loads(Path(results["OUTPUT_METRICS"]).read_text(encoding="utf-8")), "page": page, "results": results}


def meadow(is_clover, seed=0, is_soil=False):
    """An 8-bit picture of round dark leaves where `is_clover`, streaky bright blades elsewhere, and brown soil."""
    random, shape = np.random.default_rng(seed), np.shape(is_clover)
    leaves, blades = (ndimage.gaussian_filter(random.normal(size=shape), sigma) for sigma in (2.5, (0.6, 5)))
    light = 1 + 0.2 * np.where(is_clover, leaves / leaves.std(), blades / blades.std())
    colours = np.where(is_clover, np.array([55, 120, 60])[:, None, None], np.array([85, 140, 50])[:, None, None])
    colours = np.where(is_soil, np.array([135, 105, 85])[:, None, None], colours * light)
    return (colours + random.normal(0, 3, (3, *shape))).clip(1, 254).astype(np.uint8)


def field(folder, seed=0, name="mosaic"):
    """Parameters for training on 2 mm stripes of clover, grass and soil. The first plot is a quarter clover."""
    stripe = np.tile(np.arange(240) // 40 % 3, (160, 1))
    corners = [(x + 6, y) for x in range(0, 240, 40) for y in (4, 40, 76)]
    patches, plots = folder / "patches.gpkg", folder / "plots.gpkg"
    if not patches.exists():
        classes = [["clover", "grass", "soil"][x // 40 % 3] for x, _ in corners]
        vector(
            patches,
            [box(x, y, x + 28, y + 28, 0.002) for x, y in corners],
            row=[y for _, y in corners],
            **{"class": classes},
        )
        vector(plots, [box(30, 112, 70, 156, 0.002), box(120, 112, 240, 156, 0.002)], plot=["a", "b"])
    mosaic = raster(folder / f"{name}.tif", meadow(stripe == 0, seed, stripe == 2), pixel=0.002)
    return {"INPUT": mosaic, "LABELS": str(patches), "PLOTS": str(plots)}
