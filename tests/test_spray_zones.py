import numpy as np
import pytest
import shapely.geometry
from qgis.core import QgsProcessingException, QgsVectorLayer
from shapely.ops import unary_union

from support import box, column, features, metrics, run, vector

CORNERS = [(20 * (cell % 5), 20 * (cell // 5)) for cell in range(25)]
SQUARES = [box(x, y, x + 20, y + 20) for x, y in CORNERS]
# Two neighbours in the middle, and one in a corner.
RANKS = np.array([2 * (cell in (0, 12, 13)) + (cell == 24) for cell in range(25)])
NAMES = np.array(["none", "low", "very high"])
PROBABILITIES = np.array([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0, 0.1, 0.9]])[RANKS]


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
@pytest.mark.parametrize(
    ("names", "threshold"), [([0, 1, 2], 2), ([0, 1, 2], "1,5"), (NAMES, "Very High"), ([9, 5, 1], 1)]
)
def test_areas_worked_by_hand(tmp_path, crs, names, threshold):
    columns = {f"prob_{name}": values for name, values in zip(names, PROBABILITIES.T)}
    columns = {"prob_rain": [0.5] * 25, **dict(sorted(columns.items()))}
    if names[0] != 0:
        columns["scale"] = ["; ".join(map(str, names))] * 25
    cells = vector(tmp_path / "cells.gpkg", SQUARES, to=crs, prediction=np.array(names)[RANKS], **columns)
    figures = metrics("sprayzones", INPUT=cells, THRESHOLD=threshold, BUFFER=2, RATE=1.5, OUTPUT=tmp_path / "zones.shp")
    middle, corner = 800 + 120 * 2 + np.pi * 4, 400 + 40 * 2 + np.pi
    assert sorted(column(tmp_path / "zones.shp", "area")) == pytest.approx([corner, middle], rel=3e-3)
    assert column(tmp_path / "zones.shp", "rate") == [1.5, 1.5]
    saved = 10_000 - middle - corner
    assert figures["saved_area"] == pytest.approx(saved, rel=3e-3)
    assert figures["results"]["INFESTED_UNSPRAYED_AREA"] == pytest.approx(0.1 * (saved - 400) + 0.3 * 400, rel=3e-3)


@pytest.mark.parametrize("seed", range(4))
def test_against_shapely(tmp_path, seed):
    ranks = np.random.default_rng(seed).integers(0, 3, 25)
    inputs = {"INPUT": vector(tmp_path / "cells.gpkg", SQUARES, score=ranks), "SCORE_FIELD": "score", "THRESHOLD": 2}
    outline = vector(tmp_path / "field.gpkg", [box(5, 5, 110, 90)], to="EPSG:4326")
    found = run(
        "sprayzones", **inputs, BUFFER=3, MASK=outline, OTHER_RATE=0, CRS="EPSG:4326", OUTPUT=tmp_path / "zones.shp"
    )
    weedy = unary_union(
        [shapely.geometry.box(x, y, x + 20, y + 20) for (x, y), rank in zip(CORNERS, ranks) if rank == 2]
    )
    assert found["SPRAYED_AREA"] == pytest.approx(
        weedy.buffer(3).intersection(shapely.geometry.box(5, 5, 110, 90)).area, rel=2e-3
    )
    assert (
        sum(column(found["OUTPUT"], "area")) == pytest.approx(105 * 85, rel=1e-3)
        and found["INFESTED_UNSPRAYED_AREA"] == 0
    )
    assert QgsVectorLayer(found["OUTPUT"]).crs().authid() == "EPSG:4326"
    assert all(zone.geometry().isGeosValid() for zone in features(found["OUTPUT"]))


def test_a_clean_field_and_cells_without_a_score(tmp_path):
    cells = vector(tmp_path / "cells.gpkg", SQUARES, prediction=[None, *[0] * 24])
    figures = metrics("sprayzones", INPUT=cells, THRESHOLD=1, OUTPUT=tmp_path / "zones.gpkg")
    assert features(tmp_path / "zones.gpkg") == [] and figures["saved_area"] == pytest.approx(9600, rel=1e-3)
    assert (
        figures["unscored_unsprayed_area"] == pytest.approx(400, rel=1e-3) and "nothing is sprayed" in figures["page"]
    )


@pytest.mark.parametrize(
    ("copies", "more", "message"),
    [
        (1, {}, "are names.*SCORE_ORDER"),
        (1, {"SCORE_ORDER": "none, low, very high", "THRESHOLD": "medium"}, "the scores are none, low, very high"),
        (2, {"SCORE_ORDER": "none, low, very high"}, "on top of each other"),
    ],
)
def test_refusals(tmp_path, copies, more, message):
    cells = vector(tmp_path / "cells.gpkg", SQUARES * copies, prediction=np.tile(NAMES[RANKS], copies))
    with pytest.raises(QgsProcessingException, match=message):
        run("sprayzones", INPUT=cells, **more, OUTPUT="memory:")


def test_a_weedy_cell_without_a_polygon_is_refused(tmp_path):
    cells = vector(tmp_path / "cells.gpkg", [*SQUARES[:12], None, *SQUARES[13:]], prediction=RANKS)
    with pytest.raises(QgsProcessingException, match=r"Row 13 of .* has no polygon"):
        run("sprayzones", INPUT=cells, THRESHOLD=2, OUTPUT="TEMPORARY_OUTPUT")
