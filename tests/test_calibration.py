import numpy as np
import pytest
import statsmodels.api as sm
from qgis.core import QgsProcessingException

from support import Log, box, made, metrics, records, run, vector
from swardmap.core.errors import SwardMapError
from swardmap.core.flight_names import match_flights

COVER = np.array([0.1, 0.2, 0.35, 0.5, 0.6, 0.15, 0.3, 0.45, 0.7, 0.8])
CLOVER = np.array([5, 13, 20, 33, 36, 14, 25, 38, 52, 66])


@pytest.fixture
def inputs(tmp_path):
    frames = vector(
        tmp_path / "frames.gpkg",
        [box(i, 0, i + 1, 1) for i in range(11)],
        plot=[1, 2, 3, 4, 5] * 2 + [6],
        flight=["rgb_cut1"] * 5 + ["rgb_cut2"] * 6,
        share_clover=[*COVER.tolist(), 0.5],
    )
    lines = [f"0{i % 5 + 1},{i // 5 + 1},{grams},{100 - grams}" for i, grams in enumerate(CLOVER)]
    (tmp_path / "harvest.csv").write_text("\n".join(["id,cut,clover,grass", *lines[::-1], "9,2,1,1"]))
    joining = {"PLOT_ID_FIELD": "plot", "HARVEST_ID_FIELD": "id", "HARVEST_FLIGHT_FIELD": "cut"}
    return {
        "INPUT": frames,
        "HARVEST": tmp_path / "harvest.csv",
        **joining,
        "TARGET_FIELD": "clover",
        "TOTAL_FIELDS": ["clover", "grass"],
    }


def test_agrees_with_statsmodels(tmp_path, inputs):
    log = Log()
    figures = metrics("calibratedrymatter", log, **inputs, OUTPUT_MODEL="TEMPORARY_OUTPUT")
    fit = sm.OLS(CLOVER / 100, sm.add_constant(COVER)).fit()
    assert [figures[name] for name in ("intercept", "slope", "fit_r2", "p_value")] == pytest.approx(
        [*fit.params, fit.rsquared, fit.pvalues[1]]
    )
    errors = -fit.get_influence().resid_press
    assert (figures["rmse"], figures["r2"]) == pytest.approx(
        (np.sqrt(np.mean(errors**2)), 1 - np.mean(errors**2) / np.var(CLOVER / 100))
    )
    assert [cut["bias"] for cut in figures["cuts"].values()] == pytest.approx([errors[:5].mean(), errors[5:].mean()])
    band = fit.get_prediction(sm.add_constant(figures["band"]["cover"])).conf_int()
    np.testing.assert_allclose([figures["band"]["lower"], figures["band"]["upper"]], band.T)
    assert "Not in the harvest sheet: 6 (rgb_cut2)" in log.text and "not among the frames: 9 (rgb_cut2)" in log.text

    plots = vector(tmp_path / "plots.gpkg", [box(0, 0, 1, 1)] * 4, share_clover=[0.4, 0.0, 0.8, None])
    rows = records(made("predictvalues", INPUT=plots, MODEL=figures["results"]["OUTPUT_MODEL"]))
    assert [rows[0]["lower"], rows[0]["upper"]] == pytest.approx(
        fit.get_prediction([1, 0.4]).conf_int(obs=True, alpha=0.1)[0]
    )
    assert rows[1]["lower"] == 0
    assert [row["outside_training"] for row in rows] == [0, 1, 0, None]
    assert rows[3]["prediction"] is None


def test_several_cuts_without_their_column(inputs):
    del inputs["HARVEST_FLIGHT_FIELD"]
    with pytest.raises(QgsProcessingException, match=r"More than once.*HARVEST_FLIGHT_FIELD"):
        run("calibratedrymatter", **inputs)


def test_totals_that_leave_out_the_target(inputs):
    with pytest.raises(QgsProcessingException, match="must add up to the whole sample"):
        run("calibratedrymatter", **{**inputs, "TOTAL_FIELDS": ["grass"]})


@pytest.mark.parametrize(
    ("values", "flights", "expected"),
    [
        (["June", "may"], ["May", "June"], [1, 0]),
        (["2024-06-11", "2024-07-01"], ["a_20240506", "a_20240611"], [1, -1]),
        (["1", "2", "3"], ["2024_cut3_rgb", "2024_cut2_rgb"], [-1, 1, 0]),
        (["cut 2", "cut 1"], ["spring", "summer"], [1, 0]),
    ],
)
def test_flights_are_known_by_name_date_or_number(values, flights, expected):
    assert match_flights(values, flights) == expected


def test_a_season_by_hand(tmp_path):
    squares, mixtures = [box(i, 0, i + 1, 1) for i in range(4)], ["A", "A", "B", "B"]
    layers = [
        vector(
            tmp_path / "may.gpkg",
            squares,
            plot=[1, 2, 3, 4],
            mix=mixtures,
            prediction=[0.1, 0.3, 0.4, 0.6],
            dm=[3.0] * 4,
        ),
        vector(
            tmp_path / "july.gpkg",
            squares[:3],
            plot=["03", "02", "01"],
            mix=["B", "a", "A"],
            prediction=[0.8, 0.7, 0.5],
            dm=[1.0] * 3,
        ),
    ]
    figures = metrics(
        "summarisetrial", INPUT=layers, TREATMENT_FIELD="mix", WEIGHT_FIELD="dm", OUTPUT="TEMPORARY_OUTPUT"
    )
    rows = records(figures["results"]["OUTPUT"])
    assert rows[0] == pytest.approx(
        {"plot": "1", "treatment": "A", "may": 0.1, "july": 0.5, "annual": 0.2, "flights": 2}
    )
    assert (rows[3]["july"], rows[3]["flights"]) == (None, 1)
    assert figures["treatments"]["A"]["annual"] == pytest.approx({"n": 2, "mean": 0.3, "standard_error": 0.1})
    assert "lack a flight" in figures["page"]
    with pytest.raises(QgsProcessingException, match="occur twice in one flight"):
        made("summarisetrial", INPUT=layers, PLOT_ID_FIELD="mix")


def test_a_number_in_a_lone_flights_name_is_not_its_cut():
    assert match_flights(["1", "3"], ["cut3_1cm"], by_position=False) == [-1, 0]
    with pytest.raises(SwardMapError, match="flights are called ortho_1"):
        match_flights(["1", "3"], ["ortho_1"], by_position=False)


def test_layers_of_one_name_are_told_apart_by_their_folders_or_refused(tmp_path):
    def layer(folder, flight, value):
        (tmp_path / folder).mkdir()
        return vector(
            tmp_path / folder / "plots.gpkg", [box(0, 0, 1, 1)], plot=[1], flight=[flight], prediction=[value]
        )

    may, july = layer("may", "mosaic", 0.25), layer("july", "mosaic", 0.75)
    expected = {"plot": "1", "may": 0.25, "july": 0.75, "annual": 0.5, "flights": 2}
    assert records(made("summarisetrial", INPUT=[may, july])) == [expected]
    assert records(made("summarisetrial", INPUT=[layer("a", "may", 0.25), layer("b", "july", 0.75)])) == [expected]
    temporary = [made("native:dropgeometries", INPUT=path) for path in (may, july)]
    for layers in ([may, may, july], temporary):
        with pytest.raises(QgsProcessingException, match="nothing says which flight"):
            made("summarisetrial", INPUT=layers)
