import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import box, metrics, point, raster, vector

OLOFSSON = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])


def test_the_example_of_olofsson(tmp_path):
    """One pixel for each 10,000 of the paper's, so 1 m² stands for 900 ha."""
    row = np.repeat([1, 2, 3, 4], [20, 15, 320, 645]).astype(np.uint8)
    mapped, true = np.divmod(np.repeat(np.arange(16), OLOFSSON.ravel()), 4)
    places = np.array([0, 20, 35, 355])[mapped] + 0.5
    labels = vector(
        tmp_path / "l.gpkg", [point(x, 0.5) for x in places], to="EPSG:4326", **{"class": (true + 1).tolist()}
    )
    figures = metrics(
        "assessaccuracy", INPUT=raster(tmp_path / "m.tif", row[None]), LABELS=labels, PROBABILITY_SAMPLE=True
    )
    assert figures["confusion_matrix"]["counts"] == OLOFSSON.T.tolist()
    adjusted = figures["adjusted"]
    assert (adjusted["overall_accuracy"], adjusted["overall_error"]) == pytest.approx((0.946512, 0.009430), abs=1e-6)
    expected = {
        "area": np.array([21157.76, 11686.15, 285769.93, 581386.15]) / 900,
        "area_error": np.array([3141.65, 1916.24, 7913.18, 8306.97]) / 900,
        "users_accuracy": [0.88, 0.733333, 0.927273, 0.963077],
        "users_error": [0.037776, 0.051407, 0.020278, 0.010476],
        "producers_accuracy": [0.748661, 0.847156, 0.934509, 0.961609],
        "producers_error": [0.108832, 0.129800, 0.017512, 0.009368],
    }
    for name, values in expected.items():
        assert [row[name] for row in adjusted["classes"].values()] == pytest.approx(values, abs=1e-5)


def test_polygons_count_by_area(tmp_path):
    classified = vector(tmp_path / "m.gpkg", [box(0, 0, 4, 4), box(4, 0, 8, 4)], **{"class": ["clover", "grass"]})
    labels = vector(
        tmp_path / "l.gpkg",
        [box(1, 0, 5, 1), box(5, 0, 7, 3), box(0, 3, 1, 4)],
        **{"class": ["Clover", "grass", "weed"]},
    )
    figures = metrics("assessaccuracy", INPUT=classified, LABELS=labels)
    np.testing.assert_allclose(figures["confusion_matrix"]["counts"], [[3, 1, 0], [0, 6, 0], [1, 0, 0]], atol=1e-6)
    assert figures["overall_accuracy"] == pytest.approx(9 / 11)
    assert "adjusted" not in figures
    with pytest.raises(QgsProcessingException, match="no probability sample"):
        metrics("assessaccuracy", INPUT=classified, LABELS=labels, PROBABILITY_SAMPLE=True)
    with pytest.raises(QgsProcessingException, match="names the classes as the map does"):
        metrics("assessaccuracy", INPUT=classified, LABELS=labels, CLASS_FIELD="fid")
