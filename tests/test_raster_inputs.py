"""Every row of the raster table in docs/inputs.md, through the algorithms."""

import pickle
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
)

from support import (
    NORTH,
    RGB,
    WEST,
    Log,
    band_names,
    blotches,
    box,
    class_names,
    column,
    digest,
    features,
    field,
    labels_in,
    made,
    pixels,
    raster,
    records,
    run,
    system,
    vector,
)
from swardmap.core import cache
from swardmap.core.imagery.files import FileSource
from swardmap.core.imagery.opening import open_image
from swardmap.core.resources import Resources
from swardmap.core.runner import running
from swardmap.core.task_context import scratch_folder
from swardmap.core.tiles import Window

TEMPORARY = "TEMPORARY_OUTPUT"
FIVE = ["blue", "green", "red", "rededge", "nir"]
PICTURE = blotches(30, 40)
SPECTRA = blotches(30, 40, 5, seed=1).astype(np.uint16) * 40
REFLECTANCE = (SPECTRA / 10_000).astype(np.float32)
VALID = np.broadcast_to(np.arange(40) >= 10, (30, 40))
STRIPS = ["COMPRESS=LZW", "BLOCKYSIZE=1"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return vector(tmp_path_factory.mktemp("zones") / "whole.gpkg", [box(0, 0, 40, 30)])


def refused(message):
    return pytest.raises(QgsProcessingException, match=message)


def index(mosaic, name, log=None, **more):
    return pixels(made("vegetationindices", log, INPUT=mosaic, INDICES=[name], **more))


def ndvi(values):
    return (values[4].astype(float) - values[2]) / (values[4].astype(float) + values[2])


def means(zones, mosaic, log=None):
    row = records(made("zonalstatistics", log, INPUT=zones, RASTER=mosaic, STATISTICS=["mean"]))[0]
    return [value for name, value in row.items() if name.endswith("_mean")]


def segments(mosaic, log=None, **more):
    return labels_in(run("meanshift", log, INPUT=mosaic, MIN_SIZE=5, OUTPUT_LABELS=TEMPORARY, **more)["OUTPUT_LABELS"])


def with_alpha(values, opaque, valid=VALID):
    return np.concatenate([values, [valid * opaque]]).astype(values.dtype)


def with_mask(path, valid=VALID):
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(valid * np.uint8(255))
    return path


def translated(source, path, **options):
    gdal.Translate(str(path), source, **options)
    return str(path)


def assert_left_edge_is_invalid(mosaic, values, whole, folder):
    np.testing.assert_allclose(means(whole, mosaic), values[:, VALID].mean(axis=1, dtype=float), rtol=1e-6)
    np.testing.assert_array_equal(pixels(made("stackrasters", INPUT=[mosaic])), np.where(VALID, values, np.nan))
    radius = float(values.std()) / 3
    labels = segments(mosaic, RANGE_RADIUS=radius)
    cropped = raster(folder / "cropped.tif", values[..., 10:], options=["PHOTOMETRIC=MINISBLACK"])
    assert not labels[:, :10].any()
    assert digest(labels[:, 10:]) == digest(segments(cropped, RANGE_RADIUS=radius))


@pytest.mark.parametrize(
    ("alpha", "dtype", "opaque"),
    [(4, "uint8", 255), (5, "uint16", 255), (6, "uint16", 65535), (7, "float32", 1), (11, "uint16", 65535)],
)
def test_alpha_is_validity_and_never_a_feature(tmp_path, whole, alpha, dtype, opaque):
    values = blotches(30, 40, alpha - 1).astype(dtype)
    mosaic = raster(tmp_path / "in.tif", with_alpha(values, opaque), alpha=alpha)
    assert_left_edge_is_invalid(mosaic, values, whole, tmp_path)


@pytest.mark.parametrize(
    ("dtype", "stored", "declared"),
    [
        ("uint8", 0, 0),
        ("uint8", 255, 255),
        ("uint16", 65535, 65535),
        ("float32", -10000, -10000),
        ("int16", -32767, -32767),
        ("float32", -3.4e38, -3.4e38),
        ("float32", np.finfo("float32").min, -3.40282e38),
        ("float32", np.nan, np.nan),
        ("float64", np.nan, None),
    ],
)
def test_nodata(tmp_path, whole, dtype, stored, declared):
    mosaic = raster(tmp_path / "in.tif", np.where(VALID, PICTURE.astype(float), stored).astype(dtype), nodata=declared)
    assert_left_edge_is_invalid(mosaic, PICTURE, whole, tmp_path)


def test_a_mask_band_that_qgis_shows_as_a_fourth_band(tmp_path, whole):
    layer = QgsRasterLayer(with_mask(raster(tmp_path / "in.tif", PICTURE)))
    assert layer.bandCount() == 4
    assert_left_edge_is_invalid(layer, PICTURE, whole, tmp_path)


def test_one_nodata_colour_for_the_whole_file(tmp_path, whole):
    mosaic = raster(tmp_path / "in.tif", np.where(VALID, PICTURE, np.uint8([255, 0, 255])[:, None, None]))
    gdal.Open(mosaic, gdal.GA_Update).SetMetadataItem("NODATA_VALUES", "255 0 255")
    assert_left_edge_is_invalid(mosaic, PICTURE, whole, tmp_path)


def test_nodata_that_the_type_cannot_hold_is_ignored(tmp_path, whole):
    values = PICTURE.copy()
    # What −10000 becomes when it is clamped, and when it is wrapped.
    values[:, :5], values[:, 5:10] = 0, 240
    mosaic = raster(tmp_path / "in.tif", with_alpha(values, 255), alpha=4, nodata=-10000)
    assert_left_edge_is_invalid(mosaic, values, whole, tmp_path)


@pytest.mark.parametrize("nodata", [0, 255])
def test_a_leaf_with_nodata_in_one_band_is_valid(tmp_path, whole, nodata):
    values = np.where(VALID, PICTURE, nodata).astype(np.uint8)
    values[2, :9] = nodata
    assert_left_edge_is_invalid(raster(tmp_path / "in.tif", values, nodata=nodata), values, whole, tmp_path)


def test_nodata_set_or_switched_off_on_the_layer(tmp_path, whole):
    layer = QgsRasterLayer(raster(tmp_path / "in.tif", np.where(VALID, SPECTRA, 7), nodata=int(SPECTRA[0, 0, 20])))
    for number in range(1, 6):
        layer.dataProvider().setUserNoDataValue(number, [QgsRasterRange(5, 9)])
        layer.dataProvider().setUseSourceNoDataValue(number, False)
    assert_left_edge_is_invalid(layer, SPECTRA, whole, tmp_path)


@pytest.mark.parametrize(("names", "roles"), [([*RGB, "NIR"], ""), ([], "nir=4")])
def test_nir_that_is_tagged_alpha_is_data(tmp_path, names, roles):
    values = (SPECTRA // 40).astype(np.uint8)
    values[4, :3] = 0
    mosaic = raster(tmp_path / "in.tif", values[[2, 1, 0, 4]], names, alpha=4)
    np.testing.assert_allclose(index(mosaic, "NDVI", BANDS=roles), ndvi(values), atol=1e-6)


def assert_five_roles(mosaic, values=SPECTRA, log=None):
    formula = ";".join(f"x{role} = {role}" for role in FIVE)
    np.testing.assert_array_equal(pixels(made("vegetationindices", log, INPUT=mosaic, FORMULA=formula)), values)


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["Blue", "Green", "Red", "Red edge", "NIR"], [0, 1, 2, 3, 4]),
        (["Red", "Green", "Blue", "NIR", "RedEdge"], [2, 1, 0, 4, 3]),
        (["Rededge705", "nir", "Blue-444", "Green-531", "Red-650"], [3, 4, 0, 1, 2]),
        (["Red edge-705", "Panchro", "LWIR", "Red", "Green", "Blue", "NIR"], [3, 0, 0, 2, 1, 0, 4]),
        (["Blue-444", "Blue", "Green", "Red", "Red edge-740", "Red edge", "NIR"], [4, 0, 1, 2, 0, 3, 4]),
        (["842 nm", "717 nm", "668 nm", "560 nm", "475 nm"], [4, 3, 2, 1, 0]),
    ],
)
def test_roles_from_descriptions(tmp_path, names, order):
    # The tags say red, green and blue whatever the order is.
    stored, log = with_alpha(SPECTRA[order], 65535), Log()
    mosaic = raster(tmp_path / "in.tif", stored, names, alpha=len(stored), options=["PHOTOMETRIC=RGB"])
    assert_five_roles(mosaic, np.where(VALID, SPECTRA, np.nan), log)
    assert all(role in log.text for role in FIVE)
    assert ("Panchro (panchromatic), LWIR (thermal)" in log.text) == ("LWIR" in names)


def test_roles_from_wavelengths(tmp_path):
    mosaic = raster(tmp_path / "in.tif", SPECTRA[::-1])
    dataset = gdal.Open(mosaic, gdal.GA_Update)
    for number, wavelength in enumerate(["0.842", "717 nm", "668", "0.56", "475"], 1):
        dataset.GetRasterBand(number).SetMetadataItem("wavelength", wavelength)
    del dataset
    assert_five_roles(mosaic)


def test_red_never_matches_red_edge(tmp_path):
    with refused("NDVI needs a red band"):
        index(raster(tmp_path / "in.tif", SPECTRA[3:], ["Red edge", "NIR"]), "NDVI")


@pytest.mark.parametrize(
    ("pattern", "endings", "layer_name"),
    [
        ("red_clover_transparent_reflectance_{}", ["blue", "green", "red", "red edge", "nir"], "{stem}"),
        ("2024-06-01_noalpha_reflectance_{}", ["blue", "green", "red", "red_edge", "nir"], "June"),
        ("trial_index_{}", ["blue-444", "green-531", "red-650", "red edge-705", "nir"], "red"),
        ("result_{}", ["Blue", "Green", "Red", "RedEdge", "NIR"], "Flight 1"),
        ("export{}", range(5), "{role}"),
    ],
)
def test_one_file_for_each_band(tmp_path, pattern, endings, layer_name):
    layers = []
    for plane, ending, role in zip(REFLECTANCE, endings, FIVE):
        stem = pattern.format(ending)
        stored, marks = with_alpha(plane[None], 1), {"alpha": 2}
        if "transparent" not in stem:
            stored, marks = np.where(VALID, plane, np.float32(-10000)), {"nodata": -10000}
        path = raster(tmp_path / f"{stem}.tif", stored, **marks)
        layers.append(QgsRasterLayer(path, layer_name.format(stem=stem, role=role)))
    assert_five_roles(made("stackrasters", INPUT=layers[::-1]), np.where(VALID, REFLECTANCE, np.nan))


@pytest.mark.parametrize("count", [4, 5])
def test_unnamed_bands_are_never_guessed(tmp_path, count):
    mosaic = raster(tmp_path / "in.tif", SPECTRA[-count:])
    for indices in (["NDVI"], []):
        with refused("BANDS"):
            made("vegetationindices", INPUT=mosaic, INDICES=indices)
    np.testing.assert_allclose(index(mosaic, "NDVI", BANDS=f"red={count - 2},nir={count}"), ndvi(SPECTRA), atol=1e-6)


def test_no_blue_band(tmp_path):
    mosaic = raster(tmp_path / "in.tif", REFLECTANCE[1:], FIVE[1:])
    with refused("HIS needs a blue band"):
        made("his", INPUT=mosaic)
    with refused("ExG needs a blue band"):
        index(mosaic, "ExG")
    np.testing.assert_allclose(index(mosaic, "NDVI"), ndvi(SPECTRA), atol=1e-6)


def species(inputs, mosaic, **more):
    results = run("mapspecies", INPUT=mosaic, LABELS=inputs["LABELS"], FOLDS=2, OUTPUT_MAP=TEMPORARY, **more)
    return class_names(results["OUTPUT_MAP"])


def test_a_workflow_without_blue_or_names_and_with_hidden_pixels(tmp_path):
    inputs = field(tmp_path)
    red, green, blue = pixels(inputs["INPUT"])
    values = (np.array([green, red, green + blue, 3 * green - red]).clip(1) * 50).astype(np.uint16)
    valid = np.broadcast_to(np.arange(160)[:, None] < 150, (160, 240))
    clean = raster(tmp_path / "clean.tif", values * valid, FIVE[1:], nodata=0, pixel=0.002)
    classes = species(inputs, clean)
    truth = np.array(["clover", "grass", "soil"])[np.arange(240) // 40 % 3]
    assert (classes[:150] == truth).mean() > 0.9
    assert (classes[150:] == "").all()
    glaring = with_alpha(np.where(valid, values, np.uint16(60000)), 65535, valid)
    unnamed = raster(tmp_path / "unnamed.tif", glaring, alpha=5, pixel=0.002)
    with refused("BANDS"):
        species(inputs, unnamed)
    np.testing.assert_array_equal(species(inputs, unnamed, BANDS="green=1,red=2,rededge=3,nir=4"), classes)


def evi(values):
    blue, _, red, _, nir = values.astype(float)
    return 2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1)


@pytest.mark.parametrize("scale", [1, 10_000, 32_768])
def test_reflectance_on_any_scale(tmp_path, scale):
    values = SPECTRA / np.array([200_000, 50_000, 50_000, 20_000, 7_500])[:, None, None]
    values[2, 0] = -0.01 if scale < 32_768 else 0
    assert values.max() > 1
    stored = values.astype("f4") if scale == 1 else np.round(values * scale).astype("i2" if scale == 10_000 else "u2")
    mosaic = raster(tmp_path / "in.tif", stored, FIVE)
    np.testing.assert_allclose(index(mosaic, "NDVI"), ndvi(values), atol=2e-3)
    if scale > 1:
        with refused("VALUE_SCALE"):
            index(mosaic, "EVI")
        np.testing.assert_allclose(index(mosaic, "EVI", VALUE_SCALE=scale), evi(values), atol=2e-3)
        mosaic = translated(mosaic, tmp_path / "scaled.tif", options=f"-a_scale {1 / scale}")
    np.testing.assert_allclose(index(mosaic, "EVI"), evi(values), atol=2e-3)


@pytest.mark.parametrize(("dtype", "white"), [("uint16", 65535), ("float32", 1), ("float32", 255), ("float32", 65535)])
def test_deep_colour_is_rescaled_for_his(tmp_path, dtype, white):
    deep = raster(tmp_path / "deep.tif", (PICTURE * (white / 255)).astype(dtype), options=["PHOTOMETRIC=RGB"])
    expected = pixels(made("his", INPUT=raster(tmp_path / "plain.tif", PICTURE)))
    np.testing.assert_array_equal(pixels(made("his", INPUT=deep)), expected)
    np.testing.assert_array_equal(pixels(made("his", INPUT=made("stackrasters", INPUT=[deep]))), expected)


def test_the_default_range_radius_suits_reflectance(tmp_path):
    log, mosaic = Log(), raster(tmp_path / "in.tif", REFLECTANCE, FIVE)
    assert len(np.unique(segments(mosaic, log))) > 12
    radius = float(re.search(r"derived from the image, is ([\d.]+)\.", log.text)[1])
    assert radius == pytest.approx(np.sqrt(REFLECTANCE.var(axis=(1, 2)).sum()) / 10, rel=0.05)


@pytest.mark.parametrize(
    ("values", "names", "more"),
    [
        (PICTURE, [], {}),
        (SPECTRA, FIVE, {}),
        (SPECTRA, [], {"BANDS": "red=3,nir=5", "VALUE_SCALE": 10_000}),
        (REFLECTANCE, ["Blue-444", "Blue", "Red", "Red edge-705", "NIR"], {}),
    ],
)
def test_our_own_stack_is_read_back_the_same(tmp_path, values, names, more):
    mosaic = raster(tmp_path / "in.tif", with_alpha(values, 1), names, alpha=len(values) + 1)
    stack = made("stackrasters", INPUT=[mosaic], **more)
    direct, stacked = made("vegetationindices", INPUT=mosaic, **more), made("vegetationindices", INPUT=stack)
    assert band_names(stacked) == band_names(direct)
    np.testing.assert_array_equal(pixels(stacked), pixels(direct))
    assert np.isnan(pixels(stacked)[..., ~VALID]).all()


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_stacking_neither_fills_a_gap_nor_invents_a_scale(tmp_path, whole, dtype):
    values = PICTURE.astype(dtype)
    values[1, ~VALID] = 0
    files = [raster(tmp_path / f"result_{name}.tif", plane, nodata=0) for name, plane in zip(RGB, values)]
    stack = made("stackrasters", INPUT=files)
    assert_left_edge_is_invalid(stack, values, whole, tmp_path)
    if dtype == "uint16":
        with refused("VALUE_SCALE"):
            made("his", INPUT=stack)


def footprint(path, transform, crs):
    corners = [gdal.ApplyGeoTransform(transform, *xy) for xy in [(10, 0), (40, 0), (40, 30), (10, 30), (10, 0)]]
    return vector(path, ["POLYGON((" + ",".join(f"{x!r} {y!r}" for x, y in corners) + "))"], crs=crs)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (3, 1e-5, 0, 51, 0, -1e-5)),
        ("EPSG:3857", (334_000, 1, 0, 6_620_000, 0, -1)),
        ("EPSG:2263", (1_000_000, 2, 0, 200_000, 0, -2)),
        ("EPSG:32631", (WEST, 0.5, 0, NORTH, 0, -2)),
        ("EPSG:32631", (WEST, 0.8, 0.6, NORTH, 0.6, -0.8)),
        ("EPSG:32631", (WEST, 1, 0, NORTH, 0, 1)),
        ("+proj=tmerc +lon_0=3.21 +lat_0=51 +datum=WGS84", (0, 1, 0, 0, 0, -1)),
    ],
)
def test_any_grid_gives_the_same_means_and_true_sizes(tmp_path, crs, transform):
    mosaic = raster(tmp_path / "in.tif", PICTURE * VALID, nodata=0, crs=crs, transform=transform)
    zone = footprint(tmp_path / "zone.gpkg", transform, crs)
    np.testing.assert_allclose(means(zone, mosaic), PICTURE[:, VALID].mean(axis=1))
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(QgsRasterLayer(mosaic).crs(), QgsProject.instance().transformContext())
    ruler.setEllipsoid("EPSG:7030")
    outline = features(zone)[0].geometry()
    area = ruler.measureArea(outline)
    assert sum(column(made("shapeindices", INPUT=made("meanshift", INPUT=mosaic)), "area")) == pytest.approx(area, 5e-3)
    assert column(made("shapeindices", INPUT=zone), "perimeter") == [
        pytest.approx(ruler.measurePerimeter(outline), 5e-3)
    ]
    assert open_image(mosaic).grid.pixel_size == pytest.approx(np.sqrt(area / VALID.sum()), 5e-3)


def test_a_picture_without_crs_or_geotransform_lies_where_qgis_draws_it(tmp_path):
    picture, log = translated(raster(tmp_path / "in.tif", PICTURE), tmp_path / "photo.png"), Log()
    Path(f"{picture}.aux.xml").unlink()
    extent = QgsRasterLayer(picture).extent()
    zone = footprint(tmp_path / "zone.gpkg", (extent.xMinimum(), 1, 0, extent.yMaximum(), 0, -1), None)
    np.testing.assert_allclose(means(zone, picture, log), PICTURE[:, VALID].mean(axis=1))
    assert "has no CRS, so lengths and areas are in its own map units" in log.text
    assert sum(segment.geometry().area() for segment in features(made("meanshift", INPUT=picture))) == 1200


def test_control_points_alone_are_refused(tmp_path):
    points = [gdal.GCP(WEST + x, NORTH - y, 0, x, y) for x, y in [(0, 0), (40, 0), (0, 30)]]
    mosaic = translated(raster(tmp_path / "in.tif", PICTURE), tmp_path / "gcp.tif", GCPs=points, outputSRS="EPSG:32631")
    with refused("control points.*Warp"):
        index(mosaic, "ExG")


@pytest.mark.parametrize("in_file", [None, "EPSG:32615"])
def test_a_crs_set_on_the_layer(tmp_path, in_file):
    layer = QgsRasterLayer(raster(tmp_path / "in.tif", PICTURE, crs=in_file))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32631"))
    zone = vector(tmp_path / "zone.gpkg", [box(10, 0, 40, 30)], to="EPSG:4326")
    np.testing.assert_allclose(means(zone, layer), PICTURE[:, VALID].mean(axis=1))
    assert gdal.Open(made("stackrasters", INPUT=[layer])).GetSpatialRef().IsSame(system("EPSG:32631"))


def test_heights_from_three_grids_reach_the_smallest_segment(tmp_path):
    def slope(pixel, count):
        y, x = (np.mgrid[:count, :count] + 0.5) * pixel - 20
        return (50 + 0.02 * x + 0.01 * y).astype(np.float32)

    feet = "+proj=tmerc +lon_0=3 +k=0.9996 +x_0=0 +datum=WGS84 +units=ft"
    coarse = tuple(np.array([-20, 10, 0, NORTH + 20, 0, -10]) / 0.3048)
    terrain = raster(tmp_path / "dtm.tif", slope(10, 9), crs=feet, transform=coarse)
    surface = raster(tmp_path / "dsm.tif", slope(2, 45) + 0.3, transform=(WEST - 20, 2, 0, NORTH + 20, 0, -2))
    mosaic = raster(tmp_path / "in.tif", PICTURE)
    stack = made("stackrasters", INPUT=[mosaic], HEIGHT=made("canopyheight", DSM=surface, DTM=terrain))
    heights = column(
        made("zonalstatistics", INPUT=made("meanshift", INPUT=mosaic, MIN_SIZE=2), RASTER=stack), "height_mean"
    )
    assert len(heights) > 12
    np.testing.assert_allclose(heights, 0.3, atol=1e-3)


def paletted(path):
    dataset, colours = gdal.Open(raster(path, PICTURE[0]), gdal.GA_Update), gdal.ColorTable()
    colours.CreateColorRamp(0, (90, 60, 30, 255), 255, (0, 200, 0, 255))
    dataset.GetRasterBand(1).SetColorTable(colours)
    return str(path)


def test_pictures_and_far_rasters_are_no_heights(tmp_path):
    terrain = raster(tmp_path / "dtm.tif", REFLECTANCE[0])
    causes = {
        "3 bands, so it is a picture": raster(tmp_path / "rgba.tif", with_alpha(PICTURE, 255), alpha=4),
        "greys and an alpha band": raster(tmp_path / "grey.tif", with_alpha(PICTURE[:1], 255), alpha=2),
        "palette, so it is a picture": paletted(tmp_path / "palette.tif"),
        "does not overlap": raster(tmp_path / "far.tif", REFLECTANCE[0], crs="EPSG:32615"),
    }
    for cause, surface in causes.items():
        with refused(cause):
            made("canopyheight", DSM=surface, DTM=terrain)
        with refused(cause):
            made("stackrasters", INPUT=[terrain], HEIGHT=surface)


def test_a_palette_gives_its_numbers_and_says_so(tmp_path, whole):
    mosaic, log = paletted(tmp_path / "in.tif"), Log()
    assert means(whole, mosaic, log) == [pytest.approx(PICTURE[0].mean())]
    assert "has a palette" in log.text
    with refused("palette.*PCT to RGB"):
        index(mosaic, "ExG")


@pytest.mark.parametrize(
    ("name", "options"), [("a.tif", []), ("a.tif", STRIPS), ("a.tif", ["TILED=YES"]), ("a.jpg", []), ("a.png", [])]
)
def test_a_truncated_file_is_named_as_the_cause(tmp_path, name, options):
    path = Path(translated(raster(tmp_path / "in.tif", blotches(300, 300)), tmp_path / name, creationOptions=options))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with refused("damaged or incomplete"):
        index(path, "ExG")


def test_a_vrt_whose_file_is_gone(tmp_path):
    mosaic = translated(raster(tmp_path / "gone.tif", PICTURE), tmp_path / "in.vrt")
    (tmp_path / "gone.tif").unlink()
    with refused("gone.tif|cannot be opened"):
        index(mosaic, "ExG")


@pytest.mark.parametrize(
    "options", [STRIPS, ["COMPRESS=JPEG", "PHOTOMETRIC=YCBCR"], ["BIGTIFF=YES", "TILED=YES", "COMPRESS=DEFLATE"]]
)
def test_ways_of_storing_a_wide_mosaic(tmp_path, options):
    source = raster(tmp_path / "in.tif", np.tile(blotches(20, 6000), 10))
    mosaic = translated(source, tmp_path / "wide.tif", creationOptions=options)
    red, green, blue = pixels(mosaic)
    for path in (mosaic, translated(mosaic, tmp_path / "wide.vrt")):
        np.testing.assert_array_equal(index(path, "ExG_raw"), 2 * green - red - blue)


@pytest.mark.parametrize("nesting", [0, 1, 2])
def test_strips_that_overflow_the_cache_are_decoded_once(tmp_path, monkeypatch, nesting):
    values = np.arange(5 * 150 * 6001, dtype=np.float32).reshape(5, 150, 6001)
    valid = values[0] % 7 > 0
    path = with_mask(raster(tmp_path / "in.tif", values, options=["BLOCKYSIZE=1"]), valid)
    for level in range(nesting):
        gdal.BuildVRT(str(tmp_path / f"{level}.vrt"), [path]).FlushCache()
        path = str(tmp_path / f"{level}.vrt")
    decoded, decode = Counter(), FileSource._decode
    monkeypatch.setattr(FileSource, "_decode", lambda *given: decoded.update([given[-1]]) or decode(*given))
    with running(resources=Resources(2, 64)) as runner:
        image = pickle.loads(pickle.dumps(open_image(path)))
        windows = [tile.grown(9).within(image.grid.extent) for tile in image.grid.lattice]
        for window, tile in zip(windows, runner.map(image.read, windows)):
            rows, columns = window.slices(image.grid.extent)
            np.testing.assert_array_equal(tile, np.where(valid[rows, columns], values[:, rows, columns], np.nan))
    assert {block.width for block in decoded} == {6001}
    assert set(decoded.values()) == {1}


def test_spilled_strips_stay_within_their_share_of_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_SPILLED_BYTES", 2**23)
    values = np.arange(900 * 6000, dtype=np.float32).reshape(900, 6000)
    image = open_image(raster(tmp_path / "in.tif", values))
    with running(resources=Resources(1, 64)):
        np.testing.assert_array_equal(image.read(Window(100, 0, 50, 900))[0], values[:, 100:150])
        assert 0 < sum(path.stat().st_size for path in scratch_folder().glob("strip-*")) < 1.1 * 2**23


def assert_means_agree_with_gdal(mosaic, plots):
    """GDAL's own rasteriser and mask."""
    dataset, source = gdal.Open(str(mosaic)), ogr.Open(str(plots))
    values = dataset.ReadAsArray().reshape(-1, dataset.RasterYSize, dataset.RasterXSize)[:3]
    valid = dataset.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
    burnt = gdal.GetDriverByName("MEM").Create("", dataset.RasterXSize, dataset.RasterYSize)
    burnt.SetGeoTransform(dataset.GetGeoTransform())
    burnt.SetProjection(dataset.GetProjection())
    gdal.RasterizeLayer(burnt, [1], source.GetLayer(), options=["ATTRIBUTE=ID"])
    zones = burnt.ReadAsArray() * valid
    rows = records(made("zonalstatistics", INPUT=plots, RASTER=mosaic, STATISTICS=["mean"]))
    assert len(rows) == source.GetLayer().GetFeatureCount()
    for row in rows:
        ours = [value for name, value in row.items() if name.endswith("_mean")]
        np.testing.assert_allclose(ours, values[:, zones == row["ID"]].mean(axis=1, dtype=float), rtol=1e-7)


@pytest.mark.parametrize("date", ["20180815", "20180925"])
def test_the_soy_trial(data, date):
    mosaic = data / "soy-trial" / f"{date}_Lamberton_clipped.tif"
    assert_means_agree_with_gdal(mosaic, data / "soy-trial" / "Labmert_test_grid.geojson")
    red, green, blue, alpha = pixels(mosaic)
    np.testing.assert_array_equal(index(mosaic, "ExG_raw"), np.where(alpha > 0, 2 * green - red - blue, np.nan))


def test_the_potato_surface_models(data, tmp_path):
    soil, crop = (data / "potato-dsm" / f"EX_DSM{flight}.tif" for flight in (0, 1))
    corners = [(296_604.01 + 7 * (plot % 3), 4_888_190.01 + 12 * (plot // 3)) for plot in range(12)]
    shapes = [f"POLYGON(({x} {y},{x + 6} {y + 1},{x + 6} {y + 11},{x} {y + 10},{x} {y}))" for x, y in corners]
    plots = vector(tmp_path / "plots.gpkg", shapes, crs="EPSG:32616", ID=range(1, 13))
    for surface in (soil, crop):
        assert_means_agree_with_gdal(surface, plots)
    warped = gdal.Translate("", str(crop), format="MEM")
    warped.GetRasterBand(1).Fill(np.nan)
    gdal.Warp(warped, str(soil), resampleAlg="bilinear")
    ours, theirs = pixels(made("canopyheight", DSM=crop, DTM=soil)), pixels(crop) - warped.ReadAsArray()
    both = np.isfinite(ours) & (np.abs(theirs) < 100)
    assert both.sum() > 0.99 * np.isfinite(ours).sum()
    np.testing.assert_allclose(ours[both], theirs[both], atol=2e-3)
