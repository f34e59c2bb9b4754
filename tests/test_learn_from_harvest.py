import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import box, column, meadow, metrics, pixels, raster, run, vector

WIDTHS = np.random.default_rng(0).permutation(24) * 2


@pytest.fixture
def subplots(tmp_path):
    """24 squares of 48 pixels, each with clover on its left and a strip of soil along its top."""
    y, x = np.mgrid[:192, :288]
    is_clover, is_soil = x % 48 < WIDTHS.reshape(4, 6)[y // 48, x // 48], y % 48 < 8
    mosaic = raster(tmp_path / "mosaic.tif", meadow(is_clover, 0, is_soil), pixel=0.002)

    def with_values(**columns):
        squares = [box(48 * (i % 6), 48 * (i // 6), 48 * (i % 6 + 1), 48 * (i // 6 + 1), 0.002) for i in range(24)]
        return {
            "INPUT": mosaic,
            "PLOTS": vector(tmp_path / "subplots.gpkg", squares, **columns),
            "TARGET_FIELD": "clover",
        }

    with_values.truth = np.where(is_soil, np.nan, is_clover)
    return with_values


def test_weights_alone_give_shares_a_map_and_a_model(subplots):
    inputs = subplots(clover=WIDTHS.tolist(), grass=(48 - WIDTHS).tolist())
    outputs = dict.fromkeys(("OUTPUT_MAP", "OUTPUT_PLOTS", "OUTPUT_MODEL"), "TEMPORARY_OUTPUT")
    figures = metrics("learnfromharvest", **inputs, **outputs, TOTAL_FIELDS=["clover", "grass"])
    results = figures["results"]
    assert figures["r2"] > 0.9
    assert figures["observed"] == pytest.approx(WIDTHS / 48)
    assert column(results["OUTPUT_PLOTS"], "held_out") == pytest.approx(figures["predicted"])
    shares = pixels(results["OUTPUT_MAP"])
    assert (np.isnan(shares) == np.isnan(subplots.truth)).mean() > 0.98
    assert np.nanmean(np.abs(shares - subplots.truth)) < 0.2
    again = run(
        "applymodel",
        INPUT=inputs["INPUT"],
        PLOTS=inputs["PLOTS"],
        MODEL=results["OUTPUT_MODEL"],
        OUTPUT_PLOTS="memory:",
    )
    lower, prediction, upper = (
        np.array(column(again["OUTPUT_PLOTS"], name)) for name in ("lower", "prediction", "upper")
    )
    assert prediction == pytest.approx(column(results["OUTPUT_PLOTS"], "prediction"))
    assert ((lower >= 0) & (lower <= prediction) & (prediction <= upper) & (upper <= 1)).all()


def test_it_says_when_it_is_no_better_than_the_mean(subplots):
    figures = metrics("learnfromharvest", **subplots(clover=np.random.default_rng(1).random(24).tolist()))
    assert figures["r2"] < 0
    assert "no better than always answering the mean" in figures["page"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.1, 0.5] * 5 + [None] * 14, "10 weighed subplots.*at least 15"),
        ([35.0] * 24, "share runs from 0 to 1"),
        ([0.2] * 24, "nothing to learn"),
    ],
)
def test_refusals(subplots, values, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("learnfromharvest", **subplots(clover=values), OUTPUT_MODEL="TEMPORARY_OUTPUT")
