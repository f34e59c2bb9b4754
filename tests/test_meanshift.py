import importlib.util
import shutil

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import QgsGeometry, QgsProcessingException
from scipy import ndimage
from skimage import data as photographs
from skimage.measure import label

from standalone import profile_with_plugin
from support import (
    NORTH,
    WEST,
    E,
    Log,
    blotches,
    box,
    column,
    digest,
    features,
    identical_share,
    in_batch,
    in_raster_order,
    labels_in,
    made,
    raster,
    records,
    run,
    vector,
)
from swardmap.core.imagery.opening import open_image
from swardmap.core.segmentation.meanshift import link_pixels
from swardmap.core.segmentation.merging import merge_small
from swardmap.core.segmentation.smoothing import smooth
from swardmap.core.zones.segments import components

needs_otb = pytest.mark.skipif(not shutil.which("otbcli_Segmentation"), reason="Orfeo ToolBox is not installed")


def image_f():
    b, y, x = np.mgrid[:3, :48, :64]
    return (
        40 * ((x // (9 + 2 * b) + y // (7 + 3 * b)) % 4) + (7 * x**2 + 13 * y**2 + 5 * x * y + 11 * b) % 17 + x
    ).astype(np.uint8)


def crop(name, top, bottom, left, right):
    return lambda: np.moveaxis(getattr(photographs, name)()[top:bottom, left:right], 2, 0)


EXAMPLES = [
    (image_f, 906889, (5, 15, 20), 301, "b1e029d085472c2b", "3937f5cddb5706a3"),
    (image_f, 906889, (10, 30, 50), 281, "29d4d28b17492ffe", "a141ea89dab83ebd"),
    (
        crop("astronaut", 30, 158, 150, 278),
        6745571,
        (5, 15, 50),
        3723,
        "0dce6638de6c3fb8",
        "3f8fa1734752f1d8",
    ),
    (crop("chelsea", 80, 200, 120, 280), 5994519, (10, 10, 30), 6843, "b94318f94b5da407", "c3e506782efc04d1"),
    (crop("coffee", 100, 228, 200, 328), 5899367, (10, 30, 120), 589, "94583c9ccb1858f2", "2a4e68d2072caa42"),
]


def segment(path, spatial, spectral, size, **more):
    settings = {"SPATIAL_RADIUS": spatial, "RANGE_RADIUS": spectral, "MIN_SIZE": size}
    return labels_in(
        run("meanshift", INPUT=path, OUTPUT_LABELS="TEMPORARY_OUTPUT", **settings, **more)["OUTPUT_LABELS"]
    )


def grid_of(text):
    return [[int(word) for word in row.split()] for row in text.split("/")]


def test_smoothing_examples(tmp_path):
    image = open_image(raster(tmp_path / "e.tif", E))
    modes = smooth(image, image.grid.extent, 2, 10).modes
    expected = [
        [12.75, 12.75, 12.75, 52.875, 52.875, 52.875],
        [12.75, 12.75, 30, 52.875, 52.875, 52.875],
        [12.75, 15.428572, 17.285715, 53.444443, 90, 54.22222],
        [20.625, 20.625, 23.285715, 24.5, 55.714287, 57.5],
        [22.5, 22.5, 24.5, 24.5, 57.5, 80],
    ]
    np.testing.assert_allclose(modes[..., 0], expected, rtol=2e-7)
    np.testing.assert_allclose(
        modes[0, :, 1:].T, [[0.875, -0.125, -1.125, 1, 0, -1], [1, 1, 1, 0.875, 0.875, 0.875]], atol=1e-6
    )
    image = open_image(raster(tmp_path / "f.tif", image_f()))
    np.testing.assert_allclose(
        smooth(image, image.grid.extent, 5, 15).modes[20, 30], [82.45, 41.55, 159.8, 3.75, -3.15], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (1, "1 2 3 4 5 6 / 7 8 9 10 11 12 / 13 8 8 10 14 12 / 15 16 16 17 18 12 / 15 16 16 19 18 20"),
        (4, "1 1 1 2 2 2 / 1 3 3 2 2 2 / 1 3 3 2 4 2 / 5 5 5 5 4 2 / 5 5 5 5 4 4"),
        (9, "1 1 1 2 2 2 / 1 1 1 2 2 2 / 1 1 1 2 2 2 / 1 1 1 1 2 2 / 1 1 1 1 2 2"),
    ],
)
def test_labels_of_image_e(tmp_path, size, expected):
    assert segment(raster(tmp_path / "e.tif", E), 2, 10, size).tolist() == grid_of(expected)


def test_attributes_of_image_e(tmp_path):
    image = raster(tmp_path / "e.tif", E)
    segments = made("meanshift", INPUT=image, SPATIAL_RADIUS=2, RANGE_RADIUS=10, MIN_SIZE=9)
    rows = records(made("zonalstatistics", INPUT=segments, RASTER=image, STATISTICS=["count", "mean", "variance"]))
    found = [[row["e_count"], row["e_mean"], row["e_variance"]] for row in rows]
    np.testing.assert_allclose(found, [[17, 18.82353, 41.4044], [13, 59, 144.6667]], rtol=1e-6)


@pytest.mark.parametrize(("picture", "total", "settings", "linked", "expected", "_"), EXAMPLES)
def test_digests_of_otb(tmp_path, picture, total, settings, linked, expected, _):
    values = picture()
    assert values.sum() == total
    path = raster(tmp_path / "in.tif", values)
    assert segment(path, *settings[:2], 1).max() == linked
    assert digest(segment(path, *settings)) == expected


@pytest.mark.parametrize(
    ("scene", "settings"), [("corner", (10, 10, 30)), ("corner", (10, 30, 120)), ("plot", (10, 10, 30))]
)
def test_segments_of_otb_on_real_swards(data, scene, settings):
    stack = data / "benchmark/corner_stack.tif"
    if scene == "plot":
        plot = str(data / "benchmark/plot.tif")
        stack = made("stackrasters", INPUT=[plot, made("his", INPUT=plot)])
    reference = labels_in(data / "benchmark" / f"{scene}_otb_{'_'.join(map(str, settings))}.tif")
    assert identical_share(segment(stack, *settings), reference) >= 0.99


def test_threads_and_memory_do_not_change_the_labels(tmp_path, monkeypatch):
    path = raster(tmp_path / "in.tif", blotches(700, 1100))
    results = []
    for threads, memory in (("1", "2048"), ("2", "2048"), ("5", "64")):
        monkeypatch.setenv("SWARDMAP_THREADS", threads)
        monkeypatch.setenv("SWARDMAP_MEMORY_MB", memory)
        results.append(segment(path, 5, 15, 20))
    assert all(np.array_equal(results[0], other) for other in results[1:])
    assert np.array_equal(np.unique(results[0]), np.arange(1, results[0].max() + 1))


def in_one_piece(path, spatial, spectral, size, runner):
    image = open_image(str(path))
    window = image.grid.extent.grown(1)
    labels, count = components(link_pixels(image, spatial, spectral, runner).links.read(window, np.uint8))
    bands = (0,) * len(image.bands)
    merge_small(labels, count, image.read(window), bands, size, np.zeros((0, 2 + len(bands))))
    return labels[1:-1, 1:-1].astype(np.int64)


def test_tiles_agree_with_one_piece_where_soil_spans_them(data, runner):
    beet = data / "beet/beet.tif"
    assert identical_share(segment(beet, 5, 15, 50), in_one_piece(beet, 5, 15, 50, runner)) >= 0.99


def test_pixels_that_travel_far_are_not_cut_off_by_the_halo(tmp_path):
    # Ever denser to the right, so that pixels climb a long way.
    density = np.linspace(0.02, 1, 240)[None] ** 3
    values = np.where(np.random.default_rng(3).random((60, 240)) < density, 100, np.nan).astype(np.float32)
    image = open_image(raster(tmp_path / "in.tif", values))
    whole = smooth(image, image.grid.extent, 25, 10).modes
    window = image.grid.extent._replace(x=20, width=10)
    assert np.nanmax(whole[:, 20:30, 1]) > 5 * 25 + 16 - 25
    np.testing.assert_array_equal(smooth(image, window, 25, 10).modes, whole[:, 20:30])


def test_what_lies_under_nodata_has_no_effect(tmp_path):
    picture = blotches(60, 80, 4)
    picture[3] = 0
    picture[3, 10:50, 20:70] = 255
    labels = segment(raster(tmp_path / "framed.tif", picture, alpha=4), 5, 15, 20)
    alone = segment(raster(tmp_path / "alone.tif", picture[:3, 10:50, 20:70]), 5, 15, 20)
    assert ((labels > 0) == (picture[3] > 0)).all()
    np.testing.assert_array_equal(labels[10:50, 20:70], alone)
    mask = vector(tmp_path / "mask.gpkg", [box(20, 10, 70, 50)], to="EPSG:4326")
    np.testing.assert_array_equal(segment(raster(tmp_path / "all.tif", picture[:3]), 5, 15, 20, MASK=mask), labels)


@pytest.mark.parametrize("seed", range(3))
def test_polygons_are_valid_and_tile_the_area_exactly(tmp_path, seed):
    """Noise in two values gives holes, islands and corners that touch, also across tile edges."""
    random = np.random.default_rng(seed)
    shape = (30, 560) if seed % 2 else (540, 24)
    values = np.where(random.random(shape) < 0.05, 0, np.where(random.random(shape) < 0.68, 50, 200)).astype(np.uint8)
    settings = {"SPATIAL_RADIUS": 12, "RANGE_RADIUS": 5, "MIN_SIZE": 1 + seed}
    path = raster(tmp_path / "in.tif", values, nodata=0)
    run("meanshift", INPUT=path, OUTPUT=tmp_path / "s.gpkg", OUTPUT_LABELS=tmp_path / "labels.tif", **settings)
    labels, polygons = labels_in(tmp_path / "labels.tif"), features(tmp_path / "s.gpkg")
    geometries = [polygon.geometry() for polygon in polygons]
    assert all(geometry.isGeosValid() for geometry in geometries)
    assert any(geometry.constGet().numInteriorRings() for geometry in geometries)
    assert sorted(column(tmp_path / "s.gpkg", "segment_id")) == list(range(1, labels.max() + 1))
    assert (
        sum(geometry.area() for geometry in geometries)
        == QgsGeometry.unaryUnion(geometries).area()
        == (values > 0).sum()
    )
    burnt = gdal.GetDriverByName("MEM").Create("", *shape[::-1], 1, gdal.GDT_Int32)
    burnt.SetGeoTransform((WEST, 1, 0, NORTH, 0, -1))
    source = ogr.Open(str(tmp_path / "s.gpkg"))
    burnt.SetSpatialRef(source.GetLayer().GetSpatialRef())
    gdal.RasterizeLayer(burnt, [1], source.GetLayer(), options=["ATTRIBUTE=segment_id"])
    np.testing.assert_array_equal(burnt.ReadAsArray(), labels)


def test_the_range_radius_follows_the_scale_of_the_values(tmp_path):
    log = Log()
    reflectance = raster(tmp_path / "in.tif", (blotches(90, 90, 5) / 400).astype(np.float32))
    found = run("meanshift", log, INPUT=reflectance, OUTPUT_LABELS="TEMPORARY_OUTPUT")
    assert "derived from the image, is 0.03" in log.text
    assert 70 < found["SEGMENTS"] < 200


@needs_otb
@pytest.mark.parametrize(("picture", "_", "settings", "__", "large_scale", "classic"), EXAMPLES[::3])
def test_the_otb_engines(tmp_path, picture, _, settings, __, large_scale, classic):
    log, path = Log(), raster(tmp_path / "in.tif", picture())
    assert digest(segment(path, *settings, ENGINE="otb", log=log)) == large_scale
    assert digest(segment(path, *settings, ENGINE="otb_classic")) == classic
    assert ("Python module" if importlib.util.find_spec("otbApplication") else "command line") in log.text


@needs_otb
def test_otb_agrees_on_ten_bands_of_reflectance(tmp_path):
    noise = ndimage.gaussian_filter(np.random.default_rng(2).random((10, 160, 160)), (0, 1.5, 1.5))
    path = raster(tmp_path / "in.tif", (blotches(160, 160, 10) / 4000 + noise / 10).astype(np.float32))
    assert identical_share(segment(path, 5, 0.02, 8), segment(path, 5, 0.02, 8, ENGINE="otb")) >= 0.99


@needs_otb
@pytest.mark.parametrize("engine", ["otb", "otb_classic"])
def test_otb_engines_keep_nodata_out(tmp_path, engine):
    values = blotches(60, 70).astype(np.float32)
    values[:, :, 30:33] = values[:, 5, 5] = np.nan
    labels = segment(raster(tmp_path / "in.tif", values), 5, 15, 20, ENGINE=engine)
    assert ((labels == 0) == np.isnan(values[0])).all()
    assert labels.max() > 30
    np.testing.assert_array_equal(in_raster_order(label(labels, connectivity=1)), labels)


@pytest.mark.skipif(importlib.util.find_spec("otbApplication") is not None, reason="OTB's module needs no folder")
def test_missing_otb_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARDMAP_OTB", str(tmp_path))
    with pytest.raises(QgsProcessingException, match=r"Orfeo ToolBox was not found.*builtin"):
        segment(raster(tmp_path / "e.tif", E), 2, 10, 1, ENGINE="otb")


def test_a_processor_with_short_vectors_gives_the_same_labels(tmp_path):
    parameters = {"INPUT": raster(tmp_path / "in.tif", blotches(150, 170)), "SPATIAL_RADIUS": 10, "RANGE_RADIUS": 10}
    environment = {**profile_with_plugin(tmp_path), "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    done = in_batch(environment, "meanshift", **parameters, OUTPUT_LABELS=tmp_path / "short.tif")
    assert done.returncode == 0, done.stderr
    run("meanshift", **parameters, OUTPUT_LABELS=tmp_path / "own.tif")
    np.testing.assert_array_equal(labels_in(tmp_path / "short.tif"), labels_in(tmp_path / "own.tif"))
