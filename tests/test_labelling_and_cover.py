import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsProcessingException

from support import Log, box, column, made, point, raster, records, ring, vector
from swardmap.core.zones.overlaps import overlaps
from swardmap.core.zones.polygons import Polygons


@pytest.fixture
def objects(tmp_path):
    return vector(tmp_path / "objects.gpkg", [box(10 * i, 0, 10 * i + 10, 10) for i in range(5)])


@pytest.fixture
def patches(tmp_path):
    """All of the first object, 60 % of the second, 20 % of the third, and only an edge of the last two."""
    shapes = [box(-1, -1, 16, 11), box(28, 0, 30, 10), box(30, 10, 50, 12)]
    return vector(
        tmp_path / "patches.gpkg",
        shapes,
        to="EPSG:4326",
        kind=["clover", "grass", "Grass "],
        day=["a", "b", "b"],
    )


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("within", ["clover"]),
        ("majority", ["clover", "clover"]),
        ("intersects", ["clover", "clover", "grass"]),
    ],
)
def test_rules(objects, patches, rule, expected):
    labelled = made("labelobjects", INPUT=objects, LABELS=patches, CLASS_FIELD="kind", RULE=rule, GROUP_FIELD="day")
    unlabelled = [None] * (5 - len(expected))
    assert column(labelled, "label") == expected + unlabelled
    assert column(labelled, "label_id") == [1, 1, 2][: len(expected)] + unlabelled
    assert column(labelled, "group") == ["a", "a", "b"][: len(expected)] + unlabelled


def test_points_label_the_object_they_lie_in(tmp_path, objects):
    points = vector(
        tmp_path / "points.gpkg", [point(5, 5), point(35, 5), point(42, 5), point(47, 5)], code=[1, 7, 1, 7]
    )
    assert column(made("labelobjects", INPUT=objects, LABELS=points, CLASS_FIELD="code"), "label") == [
        "1",
        None,
        None,
        "7",
        None,
    ]


def test_a_patch_across_two_plots_stays_in_one_group(tmp_path, objects, patches):
    plots = vector(tmp_path / "plots.gpkg", [box(0, 0, 10, 10), box(10, 0, 25, 10)], rep=["A", "B"])
    labelled = made(
        "labelobjects",
        INPUT=objects,
        LABELS=patches,
        CLASS_FIELD="kind",
        RULE="intersects",
        PLOTS=plots,
        GROUP_FIELD="rep",
    )
    assert column(labelled, "group") == ["A", "A", "B", None, None]


@pytest.mark.parametrize(
    ("shapes", "classes", "message"),
    [
        ([box(0, 0, 9, 9), box(10, 0, 19, 9)], ["grass", "GRASS"], "only one class"),
        ([box(0, 50, 9, 59), box(10, 50, 19, 59)], ["grass", "clover"], "do not overlap"),
        ([box(0, 0, 1, 1), box(10, 0, 11, 1)], ["grass", "clover"], "No segment is covered enough"),
    ],
)
def test_patches_that_cannot_train(tmp_path, objects, shapes, classes, message):
    patches = vector(tmp_path / "patches.gpkg", shapes, name=classes)
    with pytest.raises(QgsProcessingException, match=message):
        made("labelobjects", INPUT=objects, LABELS=patches, CLASS_FIELD="name", OUTPUT=tmp_path / "out.gpkg")
    assert {path.stem for path in tmp_path.iterdir()} == {"objects", "patches"}


def test_shared_areas_agree_with_geos(runner):
    random = np.random.default_rng(1)
    angles = np.linspace(0, 2 * np.pi, 11, endpoint=False)

    def star(middle, least, most, turn):
        points = middle + np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(least, most, (11, 1))
        return ring(points[::turn].round(random.integers(0, 3)).tolist())

    layers = [
        [
            QgsGeometry.fromWkt(f"POLYGON({star(m, 10, 20, turn)},{star(m, 4, 6, 1)})").makeValid()
            for m in random.uniform(0, 70, (25, 2))
        ]
        for turn in (1, -1)
    ]
    shared = overlaps(*(Polygons.from_wkb([bytes(shape.asWkb()) for shape in layer]) for layer in layers), runner)
    found = np.zeros((25, 25))
    found[shared.first, shared.second] = shared.area
    np.testing.assert_allclose(found, [[a.intersection(b).area() for b in layers[1]] for a in layers[0]], atol=0.01)


@pytest.fixture(params=["polygons", "map"])
def classified(request, tmp_path):
    """Stripes 2 m wide of the classes 1, 2 and 3, and then one with no class."""
    if request.param == "map":
        return raster(tmp_path / "map.tif", np.tile(np.repeat([1, 2, 3, 0], 4), (20, 1)).astype(np.uint8), pixel=0.5)
    return vector(tmp_path / "map.gpkg", [box(2 * i, 0, 2 * i + 2, 10) for i in range(4)], **{"class": [1, 2, 3, None]})


def test_cover_by_hand(tmp_path, classified):
    shapes = [box(1, 0, 7, 5), box(-2, 0, 2, 1), box(4.1, 0, 6, 1), box(6.1, 0, 8, 1), box(50, 0, 51, 1)]
    plots, log = vector(tmp_path / "plots.gpkg", shapes, to="EPSG:31370", plot=list("abcde")), Log()
    rows = records(made("coverfraction", log, INPUT=classified, PLOTS=plots, NOT_VEGETATION="3"))
    expected = {"area_1": 5, "area_2": 10, "area_3": 10, "cover_1": 0.2, "cover_2": 0.4, "cover_3": 0.4}
    assert rows[0] == pytest.approx(
        {"fid": 1, "plot": "a", **expected, "share_1": 1 / 3, "share_2": 2 / 3, "mapped": 5 / 6}, rel=2e-3
    )
    assert (rows[1]["cover_1"], rows[1]["cover_2"], rows[1]["mapped"]) == pytest.approx((1, 0, 0.5), abs=1e-3)
    assert (rows[2]["cover_3"], rows[2]["share_1"]) == (1, None)
    assert [(row["cover_1"], row["area_1"], row["mapped"]) for row in rows[3:]] == [(None, None, 0)] * 2
    assert "2 of the 5 plots have no classified pixel" in log.text


def test_cover_refuses_a_misspelt_class_and_plots_elsewhere(tmp_path, classified):
    with pytest.raises(QgsProcessingException, match="“siol”, which is not a class"):
        made(
            "coverfraction",
            INPUT=classified,
            PLOTS=vector(tmp_path / "a.gpkg", [box(0, 0, 1, 1)]),
            NOT_VEGETATION="siol",
        )
    with pytest.raises(QgsProcessingException, match="do not overlap"):
        made("coverfraction", INPUT=classified, PLOTS=vector(tmp_path / "b.gpkg", [box(90, 0, 91, 1)]))
