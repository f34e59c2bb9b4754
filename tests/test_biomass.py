import numpy as np
import pytest
import statsmodels.api as sm
from osgeo import gdal
from qgis.core import QgsProcessingException
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from standalone import profile_with_plugin
from support import (
    band_names,
    box,
    column,
    in_batch,
    made,
    metrics,
    pixels,
    point,
    raster,
    records,
    run,
    vector,
)
from swardmap.core.learning.regressors import REGRESSORS
from swardmap.core.learning.regressors.flexible import from_forest, from_network, from_svr

TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.mark.filterwarnings("ignore:.*converge")
def test_saved_regressors_predict_what_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(120, 3)).astype(np.float32)
    values, exact = np.sin(features).sum(axis=1).astype(float), features.astype(float)
    fits = [(RandomForestRegressor(8), from_forest)]
    fits += [(SVR(kernel=kernel, gamma=1.0), lambda fit: from_svr(fit, 0, 1)) for kernel in ("rbf", "linear", "poly")]
    fits += [
        (MLPRegressor(hidden_layer_sizes=(16, 16), activation=name, max_iter=30), lambda fit: from_network(fit, 0, 1))
        for name in ("relu", "tanh")
    ]
    for theirs, convert in fits:
        ours = convert(theirs.fit(exact[:80], values[:80]))
        ours.check(3, 1)
        np.testing.assert_allclose(ours.predict(features)[:, 0], theirs.predict(exact), atol=1e-8)


def test_the_authors_slope_and_the_line_statistics(tmp_path, data):
    grasses = str(tmp_path / "grasses.gpkg")
    gdal.VectorTranslate(
        grasses, str(data / "biomass-tables/allometry.csv"), where="plant_functional_type = 'Graminoid'"
    )
    figures = metrics(
        "trainregressor",
        INPUT=grasses,
        TARGET_FIELD="AGB_g_m2",
        METHOD="height_origin",
        GROUP_FIELD="survey_code",
        FEATURES=["HAG_plotmean_of_cellmax_m"],
    )
    assert (len(figures["observed"]), figures["equation"]["slope"]) == (227, pytest.approx(2898, rel=1e-3))
    fit, line = sm.OLS(figures["observed"], sm.add_constant(figures["predicted"])).fit(), figures["line"]
    against_one = fit.t_test("x1 = 1")
    ours = [
        line[name]
        for name in (
            "intercept",
            "slope",
            "t_intercept",
            "t_slope",
            "p_intercept",
            "t_slope_against_1",
            "p_slope_against_1",
            "f",
            "p_slope",
            "bic",
        )
    ]
    # R's BIC counts the variance as a parameter, and statsmodels' does not.
    theirs = [
        *fit.params,
        *fit.tvalues,
        fit.pvalues[0],
        against_one.tvalue.item(),
        against_one.pvalue.item(),
        fit.fvalue,
        fit.f_pvalue,
        fit.bic + np.log(227),
    ]
    assert ours == pytest.approx(theirs)


@pytest.fixture
def samples(tmp_path):
    random = np.random.default_rng(0)
    height, kind = random.uniform(0.02, 0.3, 60), np.array(["grazed", "rested"])[np.arange(60) % 2]
    weight = 1000 * height + 100 * (kind == "rested") + random.normal(0, 8, 60)
    return vector(
        tmp_path / "s.gpkg",
        [box(i, 0, i + 1, 1) for i in range(60)],
        height=height,
        kind=kind,
        weight=weight,
        kg_ha=10 * weight,
        same=weight / 4,
    )


@pytest.mark.parametrize("method", [name for name in REGRESSORS if name != "auto"])
def test_every_method_with_a_category(tmp_path, samples, method):
    figures = metrics(
        "trainregressor",
        INPUT=samples,
        TARGET_FIELD="weight",
        FEATURES=["height", "kind"],
        METHOD=method,
        FOLDS=2,
        OUTPUT_MODEL=TEMPORARY,
    )
    assert figures["r2"] > (0.5 if "height" in method else 0.85)
    new = vector(
        tmp_path / "n.gpkg",
        [box(0, 0, 1, 1)] * 4,
        height=[0.15, 0.15, 0.9, -0.5],
        kind=["Rested ", "fallow", "grazed", "grazed"],
    )
    rows = records(made("predictvalues", INPUT=new, MODEL=figures["results"]["OUTPUT_MODEL"]))
    assert [row["outside_training"] for row in rows] == [0, 1, 1, 1]
    assert all(0 <= row["lower"] <= row["prediction"] <= row["upper"] for row in rows)
    assert rows[0]["prediction"] == pytest.approx(200 if "height" in method else 250, abs=30)


def test_default_features_never_give_the_target_away(samples):
    assert list(metrics("trainregressor", INPUT=samples, TARGET_FIELD="weight", METHOD="linear")["features"]) == [
        "height"
    ]


@pytest.fixture(scope="module")
def pasture(trial):
    flights = {
        "INPUT": [trial["PASTURE_1"], trial["PASTURE_2"]],
        "HEIGHT": [trial["PASTURE_HEIGHT_1"], trial["PASTURE_HEIGHT_2"]],
    }
    inputs = {
        "PLOTS": trial["QUADRATS"],
        "TARGET_FIELD": "grams",
        "FLIGHT_FIELD": "date",
        "PADDOCKS": trial["PADDOCKS"],
    }
    outputs = dict.fromkeys(("OUTPUT_MAP", "OUTPUT_PLOTS", "OUTPUT_MODEL"), TEMPORARY)
    return metrics(
        "mapbiomass", **flights, **inputs, **outputs, TARGET_UNIT="g/quadrat", TYPE_FIELD="type", MAP_UNIT="kg/ha"
    )


def test_paddock_totals_on_the_simulated_pasture(pasture):
    rows = records(pasture["results"]["OUTPUT_PLOTS"])
    truth = np.array([row["true_kg_1" if row["date"] == "2024-05-06" else "true_kg_2"] for row in rows])
    assert [row["total_kg"] for row in rows] == pytest.approx(truth, rel=0.1)
    assert (np.abs(truth.mean() / truth - 1) > 0.1).sum() > 4
    values = pixels(pasture["results"]["OUTPUT_MAP"])
    assert band_names(pasture["results"]["OUTPUT_MAP"]) == ["prediction", "lower", "upper", "outside_training"]
    assert values.shape == (4, 16, 32) and values[0, :, :8].mean() == pytest.approx(rows[4]["prediction"], rel=1e-4)
    assert "given in <b>g/quadrat</b>" in pasture["page"]


def test_paddock_totals_in_batch(tmp_path, trial):
    done = in_batch(
        profile_with_plugin(tmp_path / "profile"),
        "mapbiomass",
        INPUT=[trial["PASTURE_1"], trial["PASTURE_2"]],
        HEIGHT=[trial["PASTURE_HEIGHT_1"], trial["PASTURE_HEIGHT_2"]],
        PLOTS=trial["QUADRATS"],
        TARGET_FIELD="grams",
        TARGET_UNIT="g/quadrat",
        FLIGHT_FIELD="date",
        PADDOCKS=trial["PADDOCKS"],
        TYPE_FIELD="type",
        OUTPUT_PLOTS=tmp_path / "paddocks.gpkg",
    )
    assert done.returncode == 0, done.stderr
    rows = records(tmp_path / "paddocks.gpkg")
    truth = [row["true_kg_1"] for row in rows[:4]] + [row["true_kg_2"] for row in rows[4:]]
    assert [row["total_kg"] for row in rows] == pytest.approx(truth, rel=0.1)


def test_cells_that_reach_past_the_mosaic_keep_their_mean(trial):
    inputs = {"INPUT": trial["PASTURE_1"], "HEIGHT": trial["PASTURE_HEIGHT_1"], "PLOTS": trial["QUADRATS"]}
    inputs |= {"TARGET_FIELD": "grams", "TARGET_UNIT": "g/quadrat", "METHOD": "height", "OUTPUT_MAP": TEMPORARY}
    fine, coarse = (pixels(run("mapbiomass", **inputs, CELL_SIZE=size)["OUTPUT_MAP"])[0] for size in (1, 20))
    assert coarse[0].tolist() == pytest.approx([fine[:, :20].mean(), fine[:, 20:].mean()], rel=1e-3)


def test_codes_for_missing_values_and_fresh_weight(tmp_path):
    rows = [f"{height},{height % 3},{height * 40 + height % 4},{height * 10 + height % 5}" for height in range(1, 21)]
    path, inputs = tmp_path / "cuts.csv", {"TARGET_FIELD": "dry", "METHOD": "linear"}
    path.write_text("\n".join(["height,SiteLatitude,fresh,dry", *rows, "Inf,1,5,3"]))
    assert list(metrics("trainregressor", INPUT=path, **inputs)["features"]) == ["height"]
    path = tmp_path / "coded.csv"
    path.write_text("\n".join(["height,SiteLatitude,fresh,dry", *rows, "3,1,5,-9999"]))
    with pytest.raises(QgsProcessingException, match="-9999 in row 21"):
        run("trainregressor", INPUT=path, **inputs)


def test_change_between_dates_and_an_unseen_type(tmp_path, trial, pasture):
    model = pasture["results"]["OUTPUT_MODEL"]
    dates = {
        "BEFORE": trial["PASTURE_1"],
        "BEFORE_HEIGHT": trial["PASTURE_HEIGHT_1"],
        "AFTER": trial["PASTURE_2"],
        "AFTER_HEIGHT": trial["PASTURE_HEIGHT_2"],
    }
    totals = np.array(column(pasture["results"]["OUTPUT_PLOTS"], "total_kg"))
    assert column(
        made("biomasschange", MODEL=model, **dates, PADDOCKS=trial["PADDOCKS"]), "change_kg"
    ) == pytest.approx(totals[4:] - totals[:4], abs=1e-3)
    again = run(
        "applymodel",
        OUTPUT_PLOTS=TEMPORARY,
        MODEL=model,
        INPUT=dates["AFTER"],
        HEIGHT=dates["AFTER_HEIGHT"],
        PLOTS=trial["PADDOCKS"],
    )
    changes = column(made("biomasschange", MODEL=model, **dates, PADDOCKS=again["OUTPUT_PLOTS"]), "change_kg")
    assert changes == pytest.approx(totals[4:] - totals[:4], abs=1e-3)
    wet = vector(
        tmp_path / "wet.gpkg",
        ["POLYGON((555100 5648100,555104 5648100,555104 5648096,555100 5648096,555100 5648100))"],
        type=["wet"],
    )
    own = vector(tmp_path / "own.gpkg", [box(0, 0, 4, 4)], change=["resown"])
    with pytest.raises(QgsProcessingException, match="columns change, which this tool adds"):
        made("biomasschange", MODEL=model, **dates, PADDOCKS=own)
    later = {"INPUT": dates["AFTER"], "HEIGHT": dates["AFTER_HEIGHT"], "MODEL": model, "OUTPUT_MAP": TEMPORARY}
    flags = pixels(run("applymodel", **later, PLOTS=trial["PADDOCKS"], ZONES=wet)["OUTPUT_MAP"])[3]
    assert flags[:4, :4].all() and flags[4:, :8].mean() < 0.2
    with pytest.raises(QgsProcessingException, match="paddock type is needed"):
        run("applymodel", **later)


def test_heights_in_another_order_than_the_mosaics_are_refused(trial):
    flights = {
        "INPUT": [trial["PASTURE_1"], trial["PASTURE_2"]],
        "HEIGHT": [trial["PASTURE_HEIGHT_2"], trial["PASTURE_HEIGHT_1"]],
    }
    with pytest.raises(QgsProcessingException, match="another order"):
        run("mapbiomass", **flights, PLOTS=trial["QUADRATS"], TARGET_FIELD="grams", TARGET_UNIT="g/quadrat")


def test_points_with_a_size_and_each_unit(tmp_path):
    height = np.tile(np.linspace(0.05, 0.4, 200, dtype=np.float32), (40, 1))
    flight = {
        "INPUT": raster(tmp_path / "m.tif", np.full((3, 40, 200), 99, np.uint8), pixel=0.05),
        "HEIGHT": raster(tmp_path / "h.tif", height, pixel=0.05),
    }
    xs = np.arange(10, 200, 18)
    per_m2 = np.array([1000 * height[0, x - 5 : x + 5].mean() for x in xs], float)
    quadrats = vector(tmp_path / "q.gpkg", [point(x, 20, 0.05) for x in xs], a=per_m2 / 4, b=per_m2, c=10 * per_m2)
    inputs = {**flight, "PLOTS": quadrats, "METHOD": "linear", "OUTPUT_MAP": TEMPORARY}
    for name, unit in {"a": "g/quadrat", "b": "g/m2", "c": "kg/ha"}.items():
        found = pixels(
            run("mapbiomass", **inputs, TARGET_FIELD=name, TARGET_UNIT=unit, QUADRAT_SIZE=0.5)["OUTPUT_MAP"]
        )[0]
        np.testing.assert_allclose(found, 1000 * height.reshape(2, 20, 10, 20).mean(axis=(1, 3)), rtol=1e-4)
    with pytest.raises(QgsProcessingException, match="TARGET_UNIT"):
        run("mapbiomass", **inputs, TARGET_FIELD="a", QUADRAT_SIZE=0.5)
    with pytest.raises(QgsProcessingException, match="QUADRAT_SIZE"):
        run("mapbiomass", **inputs, TARGET_FIELD="a", TARGET_UNIT="g/m2")
