import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsProcessingException
from scipy.interpolate import LinearNDInterpolator

from support import NORTH, WEST, Log, band_names, blotches, box, made, pixels, point, raster, ring, run, system, vector
from swardmap.core.imagery.grid import Grid
from swardmap.core.imagery.tin import Tin
from swardmap.core.tiles import Lattice

SQUARE = [(10, 10), (30, 10), (30, 30), (10, 30)]
Y, X = np.mgrid[:40, :40] + 0.5


def slope(x, y):
    return 50 + 0.02 * x - 0.01 * y


def results(algorithm, log=None, **parameters):
    found = run(algorithm, log, OUTPUT="TEMPORARY_OUTPUT", **parameters)
    return pixels(found["OUTPUT"]), found


def survey(path, places, to=None, **columns):
    return vector(path / "survey.gpkg", [point(x, y) for x, y in places], to=to, **columns)


def typed(path, header, rows, separator=","):
    lines = [header, *(separator.join(map(str, row)) for row in rows)]
    (path / "typed.csv").write_text("\n".join(lines), encoding="utf-8")
    return path / "typed.csv"


def in_degrees(x, y):
    transformation = osr.CoordinateTransformation(system("EPSG:32631"), system("EPSG:4326"))
    return transformation.TransformPoint(WEST + x, NORTH - y)[:2]


@pytest.fixture
def reference(tmp_path):
    return raster(tmp_path / "reference.tif", np.ones((40, 40), np.float32))


def test_the_tin_equals_scipys_and_continues_from_the_nearest_point_of_the_hull(tmp_path):
    random = np.random.default_rng(0)
    places, z = random.uniform([60, 50], [640, 560], (60, 2)), random.normal(50, 1, 60)
    reference = raster(tmp_path / "wide.tif", np.ones((600, 700), np.uint8))
    ground, found = results("terrainmodel", INPUT=survey(tmp_path, places, z=z), REFERENCE=reference)
    y, x = np.mgrid[:600, :700] + 0.5
    linear = LinearNDInterpolator(places, z)
    inside = ~np.isnan(linear(x, y))
    np.testing.assert_allclose(ground[inside], linear(x, y)[inside], atol=1e-5)
    assert found["OUTSIDE_SHARE"] == pytest.approx(1 - inside.mean())

    rise = np.linalg.lstsq(np.column_stack([places, np.ones(60)]), z, rcond=None)[0][:2]
    steps = np.linspace(0, 1, 20_000)[:, None]
    rim = np.concatenate([a + steps * (b - a) for a, b in np.column_stack([places, z])[linear.tri.convex_hull]])
    for row, column in np.argwhere(~inside)[::2003]:
        here = np.array([column + 0.5, row + 0.5])
        nearest = rim[np.hypot(*(rim[:, :2] - here).T).argmin()]
        assert ground[row, column] == pytest.approx(nearest[2] + rise @ (here - nearest[:2]), abs=1e-3)


@pytest.mark.parametrize("regular", [False, True])
def test_any_window_gives_the_same_values(regular):
    random = np.random.default_rng(1)
    # Regular points put edges and corners on pixel centres, and many points on the hull.
    places = np.mgrid[20:280:10, 20:180:10].reshape(2, -1).T + 0.5 if regular else random.uniform(20, 190, (80, 2))
    z = random.normal(size=len(places))
    grid = Grid(300, 200, (WEST, 0.1, 0, NORTH, 0, -0.2))
    tin = Tin.through(places, z, grid)
    whole, distances = tin.heights_and_distances(grid.extent)
    for window in Lattice(300, 200, 37, 23):
        np.testing.assert_array_equal(tin.read(window)[0], whole[window.slices(grid.extent)])
    if regular:
        np.testing.assert_allclose(whole[20:180:10, 20:280:10].T.ravel(), z, atol=1e-6)
        assert (distances == 0).sum() == (distances[20:171, 20:271] == 0).sum() == 151 * 251


def test_the_shortfall_counts_valid_pixels_in_metres(tmp_path):
    values = np.ones((80, 80), np.float32)
    values[:20] = values[60:] = np.nan
    log, reference = Log(), raster(tmp_path / "strip.tif", values, pixel=0.5)
    points = survey(tmp_path, SQUARE, "EPSG:4326", elevation=[slope(*place) for place in SQUARE])
    ground, found = results("terrainmodel", log, INPUT=points, REFERENCE=reference)
    y, x = (np.mgrid[:80, :80] + 0.5) / 2
    np.testing.assert_allclose(ground, slope(x, y), atol=1e-4)
    assert (found["OUTSIDE_SHARE"], found["OUTSIDE_DISTANCE"]) == pytest.approx((0.5, 9.75), abs=1e-4)
    assert "50.0 %" in log.text and "9.75 m" in log.text


def test_heights_from_the_geometry(tmp_path, reference):
    wkt = "MULTIPOINT Z(" + ",".join(f"({WEST + x} {NORTH - y} {slope(x, y)})" for x, y in SQUARE) + ")"
    points = vector(tmp_path / "z.gpkg", [wkt, None], number=[1, 2])
    np.testing.assert_allclose(pixels(made("terrainmodel", INPUT=points, REFERENCE=reference)), slope(X, Y), atol=1e-5)


def test_a_typed_table_with_repeats_gaps_and_a_slip(tmp_path, reference):
    rows = [(WEST + x, NORTH - y, slope(x, y)) for x, y in SQUARE]
    rows += [(WEST + 20, NORTH - 15, slope(20, 15) + error) for error in (-0.1, 0.1)]
    rows += [(WEST + 5, NORTH - 5, "NA"), (WEST + 5, NORTH // 10, 50)]
    cells = [[str(cell).replace(".", ",") for cell in row] for row in rows]
    log, table = Log(), typed(tmp_path, "Easting;Northing;Height (m)", cells, ";")
    np.testing.assert_allclose(pixels(made("terrainmodel", log, INPUT=table, REFERENCE=reference)), slope(X, Y), 1e-6)
    for expected in ("1 of the 8 points lack", "1 points lie far", "1 points repeat", "0.100 m"):
        assert expected in log.text


def test_a_table_in_degrees_or_with_swapped_axes(tmp_path, reference):
    table = typed(tmp_path, "a,b,z", [(*in_degrees(x, y), slope(x, y)) for x, y in SQUARE])
    given = {"INPUT": table, "REFERENCE": reference, "X_FIELD": "a", "Y_FIELD": "b"}
    np.testing.assert_allclose(pixels(made("terrainmodel", **given, CRS="EPSG:4326")), slope(X, Y), atol=1e-4)
    swapped = {"X_FIELD": "b", "Y_FIELD": "a"}
    for changes, message in [
        ({}, "in degrees: set CRS"),
        (swapped, "latitude first"),
        ({**swapped, "CRS": "EPSG:4326"}, "seem to be swapped"),
        ({"X_FIELD": None}, "holds x. Choose it as X_FIELD"),
        ({"CRS": "nonsense"}, "CRS"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            made("terrainmodel", **{**given, **changes})


@pytest.mark.parametrize(
    ("places", "columns", "message"),
    [
        (SQUARE, {"z": [1, 2, 3, 4], "Elevation": [1, 2, 3, 4]}, "z, Elevation. Choose the right one as Z_FIELD"),
        (SQUARE, {"number": [1, 2, 3, 4]}, "holds the heights. Choose it as Z_FIELD"),
        (SQUARE, {"z": [1, None, None, 4]}, "three or more .* has 2"),
        ([(1, 1), (1, 1), (5, 9)], {"z": [1, 2, 3]}, "three or more .* has 2"),
        ([(0, 0), (10, 10.02), (20, 19.99), (30, 30)], {"z": [1, 2, 3, 4]}, "on one line"),
        ([(x + 300, y) for x, y in SQUARE], {"z": [1, 2, 3, 4]}, "nowhere near .* same field"),
    ],
)
def test_points_that_cannot_be_used(tmp_path, reference, places, columns, message):
    with pytest.raises(QgsProcessingException, match=message):
        made("terrainmodel", INPUT=survey(tmp_path, places, **columns), REFERENCE=reference)


# A crop of 0.3 m, with bare soil along the sides and one pixel that is too low.
CANOPY = np.where((abs(X - 20) < 16) & (abs(Y - 20) < 16), 0.3, 0)
CANOPY[0, 20] = -0.05
PATCHES = [box(x, y, x + 3, y + 3) for x in (0, 37) for y in (0, 37)]


def surface(path, ground):
    return raster(path / "dsm.tif", (ground + CANOPY).astype(np.float32))


def test_a_coarse_terrain_model_in_another_crs(tmp_path):
    y, x = np.mgrid[:12, :12] * 5 - 7.5
    other = "+proj=tmerc +lon_0=3 +k=0.9996 +x_0=0 +datum=WGS84"
    dtm = raster(tmp_path / "dtm.tif", slope(x, y), crs=other, transform=(-10, 5, 0, NORTH + 10, 0, -5))
    height, found = results("canopyheight", DSM=surface(tmp_path, slope(X, Y)), DTM=dtm)
    np.testing.assert_allclose(height, CANOPY, atol=1e-4)
    assert band_names(found["OUTPUT"]) == ["height"]
    assert found["MEDIAN_HEIGHT"] == pytest.approx(0.3, abs=1e-4)


@pytest.mark.parametrize("datum", [-44.0, 44.0])
@pytest.mark.parametrize("shapes", [PATCHES, [point(1.5, 1.5), point(38.5, 9.5)]], ids=["polygons", "points"])
def test_another_datum_is_refused_until_it_is_levelled(tmp_path, datum, shapes):
    given = {"DSM": surface(tmp_path, slope(X, Y) + datum), "DTM": raster(tmp_path / "dtm.tif", slope(X, Y))}
    with pytest.raises(QgsProcessingException, match=rf"{datum + 0.3:.2f} m.*vertical datum.*BARE_GROUND"):
        made("canopyheight", **given)
    # One patch on the crop, and one off the image.
    astray = [box(9, 9, 30, 30), box(90, 0, 93, 3)] if shapes is PATCHES else [point(9.5, 9.5), point(90, 0)]
    log, bare = Log(), vector(tmp_path / "bare.gpkg", shapes + astray, to="EPSG:4326")
    np.testing.assert_allclose(pixels(made("canopyheight", log, **given, BARE_GROUND=bare)), CANOPY, atol=1e-4)
    assert f"{datum:+.3f} m" in log.text and "are skipped" in log.text


def test_a_tall_crop_needs_a_higher_limit(tmp_path):
    given = {"DSM": surface(tmp_path, 54), "DTM": raster(tmp_path / "dtm.tif", np.full((40, 40), 50.0))}
    with pytest.raises(QgsProcessingException, match="raise MAX_MEDIAN"):
        made("canopyheight", **given)
    assert results("canopyheight", **given, MAX_MEDIAN=5)[1]["MEDIAN_HEIGHT"] == pytest.approx(4.3)


@pytest.mark.parametrize(
    ("shapes", "ground", "said"),
    [
        (PATCHES[:2], 50, "flat, at 50.000 m"),
        (PATCHES[:3], slope(X, Y), "a plane"),
        # The last one is half off the image, so its middle is not where its pixels are.
        ([*PATCHES, box(-9, 18, 3, 21)], slope(X, Y), "a TIN"),
        (["MULTIPOLYGON(" + ",".join(wkt[7:] for wkt in PATCHES) + ")"], slope(X, Y), "4 bare patches"),
    ],
)
def test_the_ground_from_patches_alone(tmp_path, shapes, ground, said):
    log, bare = Log(), vector(tmp_path / "bare.gpkg", shapes)
    height = made("canopyheight", log, DSM=surface(tmp_path, ground), BARE_GROUND=bare)
    np.testing.assert_allclose(pixels(height), CANOPY, atol=1e-4)
    assert said in log.text


def test_inputs_that_give_no_height(tmp_path):
    dsm = surface(tmp_path, 50)
    empty = raster(tmp_path / "empty.tif", np.full((40, 40), np.nan))
    elsewhere = raster(tmp_path / "there.tif", X, transform=(WEST + 900, 1, 0, NORTH, 0, -1))
    far = vector(tmp_path / "far.gpkg", [f"POLYGON({ring([(90, 0), (95, 0), (95, 5)])})"])
    for given, message in [
        ({"DSM": raster(tmp_path / "rgba.tif", blotches(40, 40, 4), alpha=4), "DTM": dsm}, "3 bands.*picture"),
        ({"DSM": raster(tmp_path / "grey.tif", blotches(40, 40, 2), alpha=2), "DTM": dsm}, "8-bit.*picture"),
        ({"DSM": dsm}, "DTM, or BARE_GROUND"),
        ({"DSM": dsm, "DTM": elsewhere}, "does not overlap"),
        ({"DSM": dsm, "DTM": empty}, "no valid pixel in common"),
        ({"DSM": dsm, "BARE_GROUND": far}, "do not overlap"),
        ({"DSM": empty, "BARE_GROUND": vector(tmp_path / "bare.gpkg", PATCHES)}, "No patch"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            made("canopyheight", **given)


def test_two_real_flights_against_gdals_warp(data):
    soil, crop = (str(data / "potato-dsm" / f"EX_DSM{flight}.tif") for flight in (0, 1))
    dataset = gdal.Open(crop)
    west, step_x, _, north, _, step_y = dataset.GetGeoTransform()
    width, height = dataset.RasterXSize, dataset.RasterYSize
    bounds = (west, north + height * step_y, west + width * step_x, north)
    options = {"outputBounds": bounds, "width": width, "height": height, "resampleAlg": "bilinear"}
    warped = gdal.Warp("", soil, format="MEM", dstNodata=np.nan, **options)
    expected = np.where(pixels(crop) > 0, pixels(crop), np.nan) - warped.ReadAsArray()
    heights, found = results("canopyheight", DSM=crop, DTM=soil)
    np.testing.assert_allclose(heights, expected, atol=1e-4)
    valid = expected[~np.isnan(expected)]
    assert found["MEDIAN_HEIGHT"] == pytest.approx(np.median(valid), abs=0.01)
    assert found["NEGATIVE_SHARE"] == pytest.approx((valid < 0).mean(), abs=0.03)
