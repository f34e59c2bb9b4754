import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import E, box, column, made, raster, records, ring, run, vector
from swardmap.core.features.catalogue import STATISTICS

FIVE = ["count", "mean", "std", "min", "max"]


def measured(tmp_path, wkts, statistics=FIVE, values=E, to=None, **options):
    polygons = vector(tmp_path / "zones.gpkg", wkts, to=to)
    image = raster(tmp_path / "e.tif", values, **options)
    rows = records(made("zonalstatistics", INPUT=polygons, RASTER=image, STATISTICS=list(statistics)))
    return [[row[f"e_{statistic}"] for statistic in statistics] for row in rows]


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:31370"])
def test_worked_examples_in_any_crs(tmp_path, crs):
    rows = measured(tmp_path, [box(0, 0, 3, 2), box(3.6, 0, 6, 1.4), box(4, 2, 5, 3)], to=crs)
    assert rows[0] == pytest.approx([6, 15, 7.483315, 10, 30])
    assert rows[1] == pytest.approx([2, 53, 1.414214, 52, 54])
    assert rows[2] == [1, 90, None, 90, 90]


def test_nodata_is_left_out_and_not_counted(tmp_path):
    assert measured(tmp_path, [box(0, 0, 3, 2)], nodata=30) == [pytest.approx([5, 12, 1.581139, 10, 14])]


def test_negative_values_after_an_excluded_first_pixel(tmp_path):
    values = np.array([[-9999, -3, -2]], np.float32)
    assert measured(tmp_path, [box(0, 0, 3, 1)], ["max"], values, nodata=-9999) == [[-2]]


def test_no_row_is_dropped_or_robbed(tmp_path):
    overlapping, tiny, half_off, off = (
        [box(0, 0, 2, 1), box(1, 0, 3, 1)],
        box(4.1, 2.1, 4.2, 2.2),
        box(5, 4, 9, 9),
        box(20, 0, 21, 1),
    )
    rows = measured(tmp_path, [*overlapping, tiny, half_off, off, None], ["count", "mean", "median"])
    assert rows == [[2, 11, 11], [2, 13, 13], [1, 90, 90], [1, 80, 80], [0, None, None], [0, None, None]]


def test_all_statistics_agree_with_numpy_across_tiles(tmp_path):
    values = (1e4 + np.random.default_rng(0).random((700, 1200))).astype(np.float32)
    values[::7, ::5] = np.nan
    corners = [(0, 0, 1200, 700), (500, 500, 530, 520), (3, 4, 6, 9), (1000, 100, 1100, 600)]
    rows = measured(tmp_path, [box(*corner) for corner in corners], STATISTICS, values)
    for (x0, y0, x1, y1), row in zip(corners, rows):
        inside = values[y0:y1, x0:x1].astype(float)
        v = inside[~np.isnan(inside)]
        expected = [
            v.mean(),
            v.std(ddof=1),
            v.var(ddof=1),
            v.min(),
            v.max(),
            np.ptp(v),
            v.sum(),
            len(v),
            np.median(v),
        ]
        assert row == pytest.approx(expected, rel=1e-10)


def test_agrees_with_qgis_on_random_polygons_with_holes(tmp_path):
    random = np.random.default_rng(4)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)

    def star(middle, least, most):
        return ring(
            (middle + np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(least, most, (9, 1))).tolist()
        )

    polygons = vector(
        tmp_path / "p.gpkg",
        [f"POLYGON({star(m, 20, 90)},{star(m, 3, 15)})" for m in random.uniform(0, 600, (40, 2))],
    )
    image = raster(tmp_path / "e.tif", random.random((600, 600)).astype(np.float32))
    ours = made("zonalstatistics", INPUT=polygons, RASTER=image, STATISTICS=["count", "mean"])
    theirs = run(
        "native:zonalstatisticsfb",
        INPUT=polygons,
        INPUT_RASTER=image,
        RASTER_BAND=1,
        STATISTICS=[0, 2],
        OUTPUT="memory:",
    )["OUTPUT"]
    assert column(ours, "e_count") == column(theirs, "_count")
    assert column(ours, "e_mean") == pytest.approx(column(theirs, "_mean"))


def test_a_second_run_keeps_the_earlier_columns(tmp_path):
    image = raster(tmp_path / "e.tif", E)
    first = made("zonalstatistics", INPUT=vector(tmp_path / "p.gpkg", [box(0, 0, 1, 1)], e_mean=[7.0]), RASTER=image)
    assert records(first) == [{"fid": 1, "input_e_mean": 7, "e_mean": 10, "e_std": None}]


def test_layers_that_do_not_overlap(tmp_path):
    with pytest.raises(QgsProcessingException, match="do not overlap"):
        measured(tmp_path, [box(100, 100, 110, 110)])
