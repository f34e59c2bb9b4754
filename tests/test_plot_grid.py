from itertools import permutations

import numpy as np
import pytest
from osgeo import ogr, osr
from qgis.core import QgsProcessingException

from support import NORTH, WEST, Log, column, features, made, point, raster, records, ring, system, vector
from swardmap.core.imagery.grid import Grid
from swardmap.core.joining import match_rows
from swardmap.core.zones.grids import TrialLayout, cell_polygons, coarse_grid, trial_grid

RECTANGLE = [(0, 0), (14, 0), (14, 9), (0, 9)]


def corners(path, places=RECTANGLE, to=None):
    return vector(path / "corners.gpkg", [point(x, y) for x, y in places], to=to)


def turned(places, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array(places) @ np.array([[cos, sin], [-sin, cos]])


def shapes(layer, crs="EPSG:32631"):
    """In UTM."""
    found = [ogr.CreateGeometryFromWkb(bytes(feature.geometry().asWkb())) for feature in features(layer)]
    for shape in found:
        shape.Transform(osr.CoordinateTransformation(system(crs), system("EPSG:32631")))
    return found


def outlines(layer, crs="EPSG:32631"):
    """In metres right and down from the corner of the test scene."""
    points = np.array([shape.GetGeometryRef(0).GetPoints() for shape in shapes(layer, crs)])
    return (points[..., :2] - [WEST, NORTH]) * [1, -1]


def as_map(layer, rows):
    """The plot numbers as they lie on the ground, north up."""
    x, y = outlines(layer)[:, :4].mean(axis=1).round(3).T
    return np.array(column(layer, "plot"))[np.lexsort([x, y])].reshape(rows, -1).tolist()


def test_rows_are_matched_by_key():
    matches = match_rows(["a", "b", None, "c", "c", "d", "e"], ["e", None, "b", "b", "c", "f", "a"])
    assert matches.rows.tolist() == [6, -1, -1, -1, -1, -1, 0]
    assert (matches.unmatched_left, matches.unmatched_right) == (["d"], ["f"])
    assert (matches.duplicate_left, matches.duplicate_right) == (["c"], ["b"])


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:4326", "EPSG:3857", "+proj=utm +zone=31 +datum=WGS84 +units=ft"])
@pytest.mark.parametrize("angle", [0, 30, -40])
def test_alleys_and_the_margin_are_ground_metres(tmp_path, crs, angle):
    # Three plots of 4 m with alleys of 1 m, by two of 3.5 m with an alley of 2 m.
    sizes = {"ROWS": 2, "COLUMNS": 3, "COLUMN_ALLEY": 1, "ROW_ALLEY": 2, "MARGIN": 0.25}
    log = Log()
    plots = made("plotgrid", log, CORNERS=corners(tmp_path, turned(RECTANGLE, angle), crs), **sizes)
    upright = turned(outlines(plots, crs), -angle)
    expected = np.array([(0, 0), (5, 0), (10, 0), (10, 5.5), (5, 5.5), (0, 5.5)])
    np.testing.assert_allclose(upright.min(axis=1), expected + 0.25, atol=1e-3)
    np.testing.assert_allclose(upright.max(axis=1), expected + np.array([3.75, 3.25]), atol=1e-3)
    assert [(row["row"], row["column"]) for row in records(plots)] == [(1, 1), (1, 2), (1, 3), (2, 3), (2, 2), (2, 1)]
    assert "3.50 m along its row and 3.00 m across" in log.text


@pytest.mark.parametrize("places", [[(0, 0), (20, 1), (27, 12), (5, 10)], [(0, 5), (5, 0), (10, 5), (5, 10)]])
def test_a_skewed_trial_keeps_its_alleys_and_ignores_the_order_of_the_clicks(tmp_path, places):
    layout = TrialLayout(2, 3, row_alley=1, column_alley=0.5)
    orders = [trial_grid(np.array(order, float), "", layout)[0].to_wkb() for order in permutations(places)]
    assert all(order == orders[0] for order in orders)
    outline = f"POLYGON({ring(places)})"
    layer = vector(tmp_path / "trial.gpkg", [outline])
    plots = shapes(made("plotgrid", CORNERS=layer, ROWS=2, COLUMNS=3, ROW_ALLEY=1, COLUMN_ALLEY=0.5))
    gaps = [plots[one].Distance(plots[other]) for one, other in [(0, 1), (1, 2), (3, 4), (2, 3), (0, 5)]]
    assert gaps == pytest.approx([0.5, 0.5, 0.5, 1, 1])
    assert all(plot.Within(ogr.CreateGeometryFromWkt(outline).Buffer(1e-6)) for plot in plots)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[1, 2, 3], [6, 5, 4]]),
        ({"NUMBERING": "row_by_row", "FIRST_NUMBER": 101}, [[101, 102, 103], [104, 105, 106]]),
        ({"START_CORNER": "north_east"}, [[3, 2, 1], [4, 5, 6]]),
        ({"START_CORNER": "south_east"}, [[4, 5, 6], [3, 2, 1]]),
        ({"START_CORNER": "south_west"}, [[6, 5, 4], [1, 2, 3]]),
        ({"ROW_DIRECTION": "north_south"}, [[1, 6], [2, 5], [3, 4]]),
        ({"ROW_DIRECTION": "north_south", "START_CORNER": "north_east"}, [[6, 1], [5, 2], [4, 3]]),
    ],
)
def test_numbering(tmp_path, options, expected):
    assert as_map(made("plotgrid", CORNERS=corners(tmp_path), ROWS=2, COLUMNS=3, **options), len(expected)) == expected


@pytest.mark.parametrize(
    ("places", "options", "message"),
    [
        (RECTANGLE[:3], {}, "four corners, and this layer has 3"),
        ([(0, 0), (1, 1), (2, 2), (5, 5)], {}, "on one line"),
        ([(0, 0), (5, 0.01), (10, 0), (5, 8)], {}, "on one line"),
        ([(0, 0), (10, 0), (5, 3), (5, 10)], {}, "not convex"),
        (RECTANGLE, {"COLUMN_ALLEY": 7}, "leave no plot: 3 columns must fit in 14.00 m"),
        (RECTANGLE, {"ROW_ALLEY": 50, "COLUMN_ALLEY": 50}, "leave no plot"),
        (RECTANGLE, {"MARGIN": 3}, "leave no plot"),
        (RECTANGLE, {"ROWS": 1000, "COLUMNS": 1000}, "at most 100,000"),
    ],
)
def test_grids_that_cannot_be_drawn(tmp_path, places, options, message):
    with pytest.raises(QgsProcessingException, match=message):
        made("plotgrid", CORNERS=corners(tmp_path, places), **{"ROWS": 2, "COLUMNS": 3, **options})


def test_a_typed_field_book(tmp_path):
    book = tmp_path / "book.csv"
    lines = ["Plot no.;mix;sown;Row", "02;A;1,5;x", "1.0;7;NA;y", "3;B;2;z", "3;C;2;z", ";;;", "9;D;4;w"]
    book.write_text("\r".join(lines), encoding="utf-8-sig")
    log = Log()
    plots = made("plotgrid", log, CORNERS=corners(tmp_path), ROWS=1, COLUMNS=4, FIELD_BOOK=book)
    assert column(plots, "mix") == ["7", "A", None, None]
    assert column(plots, "sown") == [None, 1.5, None, None]
    assert (column(plots, "row"), column(plots, "Row_2")) == ([1] * 4, ["y", "x", None, None])
    for expected in ("rows is used: 3.", "not in the field book: 4.", "not in the grid: 9."):
        assert expected in log.text


def test_a_field_book_whose_ids_need_naming(tmp_path):
    book = vector(tmp_path / "book.gpkg", [None, None], parcel=[102, 101], mix=["A", "B"])
    given = {"CORNERS": corners(tmp_path), "ROWS": 1, "COLUMNS": 3, "FIELD_BOOK": book, "OUTPUT": tmp_path / "p.gpkg"}
    with pytest.raises(QgsProcessingException, match="Choose it as ID_FIELD"):
        made("plotgrid", **given)
    with pytest.raises(QgsProcessingException, match=r"numbered 1 to 3.*holds 102, 101.*FIRST_NUMBER"):
        made("plotgrid", **given, ID_FIELD="parcel")
    assert column(made("plotgrid", **given, ID_FIELD="parcel", FIRST_NUMBER=101), "mix") == ["B", "A", None]
    assert 'labelsEnabled="1"' in (tmp_path / "p.qml").read_text()


def test_a_real_trial_has_the_numbers_of_its_field_map(tmp_path, data):
    book = data / "potato-dsm" / "fieldData.csv"
    plots = made("plotgrid", CORNERS=corners(tmp_path), ROWS=9, COLUMNS=14, START_CORNER="north_east", FIELD_BOOK=book)
    assert as_map(plots, 9) == np.loadtxt(data / "potato-dsm" / "fieldMap.csv", int, delimiter=",").tolist()
    assert (column(plots, "Range"), column(plots, "Row_2")) == (column(plots, "row"), column(plots, "column"))
    assert column(plots, "Yield") == [float(line.split(",")[7]) for line in book.read_text().splitlines()[1:]]
    assert isinstance(column(plots, "Block")[0], int)


def test_only_cells_with_a_valid_pixel_are_kept(tmp_path):
    random = np.random.default_rng(0)
    values = np.where(random.random((600, 700)) < 0.002, 1, np.nan).astype(np.float32)
    cells = made("cellgrid", INPUT=raster(tmp_path / "sparse.tif", values, pixel=0.03))
    rows, columns = np.unique(((np.argwhere(values == 1) + 0.5) * 0.03).astype(int), axis=0).T
    assert column(cells, "cell_id") == (21 * rows + columns + 1).tolist()
    np.testing.assert_allclose(outlines(cells).min(axis=1), np.column_stack([columns, rows]), atol=1e-6)
    np.testing.assert_allclose(outlines(cells).max(axis=1), np.column_stack([columns, rows]) + 1, atol=1e-6)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (3, 1e-6, 0, 51, 0, -1e-6)),
        ("EPSG:3857", (333_958, 0.1, 0, 6_621_293, 0, -0.2)),
        ("EPSG:32631", (WEST, 0.08, 0.06, NORTH, 0.06, -0.08)),
    ],
)
def test_cells_are_square_on_the_ground(tmp_path, crs, transform):
    image = raster(tmp_path / "image.tif", np.ones((60, 60), np.uint8), crs=crs, transform=transform)
    cells = shapes(made("cellgrid", INPUT=image, CELL_SIZE=2), crs)
    np.testing.assert_allclose([(cell.Area(), cell.Boundary().Length()) for cell in cells], [(4, 8)] * len(cells), 2e-3)


def test_a_coarse_grid_covers_its_image():
    grid = coarse_grid(Grid(30, 21, (WEST, 0.1, 0, NORTH, 0, -0.1)), 1)
    assert (grid.width, grid.height) == (3, 3)
    assert ogr.CreateGeometryFromWkb(cell_polygons(grid).to_wkb()[5]).Equals(
        ogr.CreateGeometryFromWkt(f"POLYGON({ring([(2, 1), (2, 2), (3, 2), (3, 1)])})")
    )


def test_cells_that_cannot_be_drawn(tmp_path):
    image = raster(tmp_path / "empty.tif", np.zeros((1500, 1500), np.uint8), nodata=0)
    for size, message in [(0.5, "smaller than the pixels"), (1, "at most 2,000,000"), (10, "no valid pixel")]:
        with pytest.raises(QgsProcessingException, match=message):
            made("cellgrid", INPUT=image, CELL_SIZE=size)
