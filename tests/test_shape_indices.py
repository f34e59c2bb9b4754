import itertools

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsDistanceArea, QgsProject

from support import box, features, made, records, ring, vector

RECT, ELL = [(0, 0), (0, 2), (4, 2), (4, 0)], [(0, 0), (0, 4), (1, 4), (1, 1), (3, 1), (3, 0)]
HOLED = [[(0, 0), (0, 4), (5, 4), (5, 0)], [(1, 1), (1, 2), (2, 2), (2, 1)]]
SAGA = {
    "area": (8, 6, 19),
    "perimeter": (12, 14, 22),
    "perimeter_per_area": (1.5, 2.333333, 1.157895),
    "perimeter_per_root_area": (4.242641, 5.715476, 5.047146),
    "equivalent_diameter": (3.191538, 2.763953, 4.918491),
    "sphericity": (0.835543, 0.620230, 0.702359),
    "shape_index": (1.196827, 1.612306, 1.423774),
    "diameter": (4.472136, 5, 6.403124),
    "diameter_direction": (63.434949, 143.130102, 51.340192),
    "diameter_per_area": (0.559017, 0.833333, 0.337007),
    "diameter_per_root_area": (1.581139, 2.041241, 1.468977),
    "gyration_diameter": (4.472136, 5.385165, 6.403124),
    "feret_max": (4.469790, 4.989510, 6.402553),
    "feret_max_direction": (118.421053, 146.842105, 127.894737),
    "feret_min": (2, 3, 4),
    "feret_min_direction": (0, 90, 0),
    "feret_mean": (3.776666, 3.983086, 5.664998),
    "feret_max_across": (3.662737, 3.058448, 6.227626),
    "feret_min_across": (4, 4, 5),
    "feret_volume": (2.993272, 3.554404, 4.251199),
}


def polygon(*rings):
    return "POLYGON(" + ",".join(ring([(x, -y) for x, y in points]) for points in rings) + ")"


def test_worked_examples_of_saga(tmp_path):
    layer = vector(tmp_path / "p.gpkg", [polygon(RECT), polygon(ELL), polygon(*HOLED)])
    rows = records(made("shapeindices", INPUT=layer, WIDTHS=True))
    for name, expected in SAGA.items():
        assert [row[name] for row in rows] == pytest.approx(expected, abs=1e-6), name


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_sizes_are_ground_metres(tmp_path, crs):
    layer = vector(tmp_path / "p.gpkg", [box(0, 0, 40, 20)], to=crs)
    ellipsoid = QgsDistanceArea()
    ellipsoid.setSourceCrs(QgsCoordinateReferenceSystem(crs), QgsProject.instance().transformContext())
    ellipsoid.setEllipsoid("EPSG:7030")
    (row,), geometry = records(made("shapeindices", INPUT=layer)), features(layer)[0].geometry()
    assert row["area"] == pytest.approx(ellipsoid.measureArea(geometry), rel=1e-4)
    assert row["perimeter"] == pytest.approx(ellipsoid.measurePerimeter(geometry), rel=1e-4)


def test_feet_become_metres(tmp_path):
    square = "POLYGON((1000000 200000,1000010 200000,1000010 200010,1000000 200010,1000000 200000))"
    (row,) = records(made("shapeindices", INPUT=vector(tmp_path / "p.gpkg", [square], crs="EPSG:2263")))
    assert row["area"] == pytest.approx(100 * (1200 / 3937) ** 2)


def test_the_diameter_is_the_longest_chord(tmp_path):
    random = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 25, endpoint=False)
    stars = np.stack([np.cos(angles), np.sin(angles)], axis=1) * random.uniform(1, 9, (30, 25, 1))
    rows = records(made("shapeindices", INPUT=vector(tmp_path / "p.gpkg", [polygon(star.tolist()) for star in stars])))
    longest = [max(np.hypot(*(a - b)) for a, b in itertools.combinations(star, 2)) for star in stars]
    assert [row["diameter"] for row in rows] == pytest.approx(longest)


def test_a_polygon_without_area_has_no_measures(tmp_path):
    rows = records(made("shapeindices", INPUT=vector(tmp_path / "p.gpkg", [box(0, 0, 3, 0), None]), WIDTHS=True))
    assert [{row[name] for name in SAGA} for row in rows] == [{None}, {None}]


def test_a_temporary_layer_without_a_crs_stays_in_map_units(tmp_path):
    first = made("shapeindices", INPUT=vector(tmp_path / "p.gpkg", ["POLYGON((0 0,4 0,4 2,0 2,0 0))"], crs=None))
    assert [row["area"] for row in records(made("shapeindices", INPUT=first))] == [8]
