import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsVectorLayer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, cross_val_score

from support import (
    RGB,
    Log,
    box,
    class_names,
    column,
    field,
    made,
    meadow,
    metrics,
    pixels,
    raster,
    records,
    run,
    vector,
)

TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture(scope="module", params=["default", "pranga2024"])
def trained(request, tmp_path_factory):
    inputs = field(tmp_path_factory.mktemp("field"))
    outputs = dict.fromkeys(("OUTPUT_MAP", "OUTPUT_PLOTS", "OUTPUT_MODEL"), TEMPORARY)
    figures = metrics("mapspecies", **inputs, **outputs, RECIPE=request.param, GROUP_FIELD="row", TREES=40)
    return {**inputs, **figures["results"], "figures": figures}


def applied(trained, mosaic, log=None, **more):
    results = run(
        "applymodel",
        log,
        INPUT=mosaic,
        MODEL=trained["OUTPUT_MODEL"],
        PLOTS=trained["PLOTS"],
        OUTPUT_PLOTS=TEMPORARY,
        **more,
    )
    return records(results["OUTPUT_PLOTS"])


def test_shares_and_report(trained):
    first, second = records(trained["OUTPUT_PLOTS"])
    assert (first["plot"], first["flight"], first["mapped"], first["outside_training"]) == ("a", "mosaic", 1, 0)
    assert first["share_clover"] == pytest.approx(0.25, abs=0.07)
    assert (second["share_clover"], second["cover_soil"]) == pytest.approx((0.5, 1 / 3), abs=0.04)
    assert "share_soil" not in second
    figures = trained["figures"]
    assert figures["overall_accuracy"] > 0.9
    assert [fold["groups"] for fold in figures["validation"]["folds"]] == [["4"], ["40"], ["76"]]
    assert "carries over to another is untested" in figures["page"] and "no soil class" not in figures["page"]
    assert (class_names(trained["OUTPUT_MAP"])[:112] == "").all()


def test_the_saved_model_gives_the_same_map_and_remembers_the_soil(trained):
    results = run(
        "applymodel",
        INPUT=trained["INPUT"],
        MODEL=trained["OUTPUT_MODEL"],
        PLOTS=trained["PLOTS"],
        OUTPUT_MAP=TEMPORARY,
    )
    np.testing.assert_array_equal(pixels(results["OUTPUT_MAP"]), pixels(trained["OUTPUT_MAP"]))
    cover = made("coverfraction", INPUT=results["OUTPUT_MAP"], PLOTS=trained["PLOTS"])
    assert column(cover, "share_clover") == column(trained["OUTPUT_PLOTS"], "share_clover")


def test_other_band_orders_and_value_scales_give_the_same(tmp_path, trained):
    values, expected = pixels(trained["INPUT"]), column(trained["OUTPUT_PLOTS"], "share_clover")
    for name, stored in {"deep": (values * 257).astype(np.uint16), "floats": (values / 255).astype(np.float32)}.items():
        mosaic = raster(tmp_path / f"{name}.tif", stored[::-1], RGB[::-1], pixel=0.002)
        assert [row["share_clover"] for row in applied(trained, mosaic)] == pytest.approx(expected, abs=0.005)


def test_other_pixel_sizes_are_resampled_or_refused(tmp_path, trained):
    values, expected = pixels(trained["INPUT"]).astype(np.uint8), column(trained["OUTPUT_PLOTS"], "share_clover")
    finer = raster(tmp_path / "finer.tif", values.repeat(2, axis=1).repeat(2, axis=2), pixel=0.001)
    assert [row["share_clover"] for row in applied(trained, finer)] == pytest.approx(expected, abs=0.005)
    gdal.Warp(str(tmp_path / "degrees.tif"), finer, dstSRS="EPSG:4326", dstAlpha=True)
    assert [row["share_clover"] for row in applied(trained, tmp_path / "degrees.tif")] == pytest.approx(
        expected, abs=0.06
    )
    with pytest.raises(QgsProcessingException, match=r"pixels of 10 mm.*trained on 2 mm"):
        applied(trained, raster(tmp_path / "coarse.tif", values, pixel=0.01))


def test_a_missing_band_is_refused_and_a_strange_flight_is_flagged(tmp_path, trained):
    values, log = pixels(trained["INPUT"]).astype(np.uint8), Log()
    with pytest.raises(QgsProcessingException, match="needs a blue band"):
        applied(trained, raster(tmp_path / "cir.tif", values, ["nir", "red", "green"], pixel=0.002))
    purple = applied(trained, raster(tmp_path / "purple_2024-06-11.tif", values[[0, 2, 1]], pixel=0.002), log)
    assert [(row["outside_training"], row["date"]) for row in purple] == [(1, "2024-06-11")] * 2
    assert "2 of the 2 plots are unlike" in log.text


def test_a_mosaic_and_patches_are_enough_and_classes_can_be_merged(tmp_path):
    inputs = field(tmp_path)
    del inputs["PLOTS"]
    figures = metrics(
        "mapspecies",
        **inputs,
        MERGE="plants = clover, Grass; rest = soil",
        FOLDS=2,
        OUTPUT_MAP=TEMPORARY,
        OUTPUT_PLOTS=TEMPORARY,
    )
    expected = np.tile(np.where(np.arange(240) // 40 % 3 == 2, "rest", "plants"), (160, 1))
    assert (class_names(figures["results"]["OUTPUT_MAP"]) == expected).mean() > 0.99
    assert figures["validation"]["by"] == "blocks"
    assert "There is no soil class" in figures["page"] and "least sure around" in figures["page"]


def test_several_flights_are_validated_by_flight(tmp_path):
    first, second = field(tmp_path, 1, "cut1"), field(tmp_path, 2, "cut2")
    inputs = {
        **first,
        "INPUT": [first["INPUT"], second["INPUT"]],
        "METHOD": "linear",
        "OUTPUT_PLOTS": tmp_path / "out.gpkg",
    }
    with pytest.raises(QgsProcessingException, match=r"flights overlap.*FLIGHT_FIELD"):
        run("mapspecies", **inputs)
    inputs["LABELS"] = run(
        "native:fieldcalculator",
        INPUT=first["LABELS"],
        FIELD_NAME="cut",
        FIELD_TYPE=1,
        FORMULA='1 + ("row" > 4)',
        OUTPUT="memory:",
    )["OUTPUT"]
    figures = metrics("mapspecies", **inputs, FLIGHT_FIELD="cut")
    assert [fold["groups"] for fold in figures["validation"]["folds"]] == [["cut1"], ["cut2"]]
    assert figures["validation"]["folds"][0]["samples"] < figures["validation"]["folds"][1]["samples"]
    assert "untested" not in figures["page"]
    rows = records(figures["results"]["OUTPUT_PLOTS"])
    assert [(row["plot"], row["flight"]) for row in rows] == [
        ("a", "cut1"),
        ("b", "cut1"),
        ("a", "cut2"),
        ("b", "cut2"),
    ]


def test_a_table_model_has_no_recipe(tmp_path):
    inputs = field(tmp_path)
    table = made("zonalstatistics", INPUT=inputs["LABELS"], RASTER=inputs["INPUT"])
    model = run("trainclassifier", INPUT=table, CLASS_FIELD="class", TREES=5, OUTPUT_MODEL=TEMPORARY)["OUTPUT_MODEL"]
    with pytest.raises(QgsProcessingException, match="no recipe"):
        run("applymodel", INPUT=inputs["INPUT"], MODEL=model, OUTPUT_MAP=TEMPORARY)


@pytest.mark.parametrize("recipe", ["default", "pranga2024"])
def test_ten_bands_with_height_from_a_survey(trial, recipe):
    terrain = made("terrainmodel", INPUT=trial["GROUND_POINTS"], REFERENCE=trial["DSM"])
    height = made("canopyheight", DSM=trial["DSM"], DTM=terrain)
    assert np.nanmean(np.abs(pixels(height) - pixels(trial["HEIGHT"]))) < 0.02
    inputs = {"INPUT": trial["MULTISPECTRAL"], "PLOTS": trial["PLOTS"]}
    options = {"LABELS": trial["PATCHES"], "RECIPE": recipe, "TREES": 20, "FOLDS": 2, "GROUP_FIELD": "replicate"}
    figures = metrics("mapspecies", **inputs, **options, HEIGHT=height, OUTPUT_MODEL=TEMPORARY)
    assert {"height_mean", "rededge705_share_mean" if recipe == "default" else "MCARI_mean"} <= set(
        figures["importance"]
    )
    truth = column(
        made("coverfraction", INPUT=trial["TRUTH"], PLOTS=trial["PLOTS"], NOT_VEGETATION="soil"), "share_clover"
    )
    assert np.corrcoef(figures["plots"]["share_clover"], truth)[0, 1] > 0.9
    saved = {**inputs, "MODEL": figures["results"]["OUTPUT_MODEL"], "OUTPUT_PLOTS": TEMPORARY}
    with pytest.raises(QgsProcessingException, match="no canopy height in metres"):
        run("applymodel", **saved, HEIGHT=trial["DSM"])
    raised = made("vegetationindices", INPUT=height, FORMULA="height + 2")
    assert set(column(run("applymodel", **saved, HEIGHT=raised)["OUTPUT_PLOTS"], "outside_training")) == {1}
    with pytest.raises(QgsProcessingException, match="uses canopy height"):
        run("applymodel", **inputs, MODEL=figures["results"]["OUTPUT_MODEL"], OUTPUT_PLOTS=TEMPORARY)


def test_classes_given_to_patches_by_chance_score_at_chance(tmp_path):
    random = np.random.default_rng(0)
    tints = random.uniform(0.7, 1.3, (3, 12, 12)).repeat(30, axis=1).repeat(30, axis=2)
    mosaic = raster(tmp_path / "m.tif", (meadow(np.ones((360, 360), bool)) * tints).clip(0, 255).astype(np.uint8))
    corners = [(x, y) for x in range(0, 360, 30) for y in range(0, 360, 30)]
    patches = vector(
        tmp_path / "p.gpkg",
        [box(x + 5, y + 5, x + 25, y + 25) for x, y in corners],
        **{"class": (random.permutation(144) % 2).tolist()},
    )
    assert metrics("mapspecies", INPUT=mosaic, LABELS=patches, FOLDS=3)["overall_accuracy"] < 0.6

    segments = made(
        "labelobjects",
        INPUT=made("meanshift", INPUT=mosaic, SPATIAL_RADIUS=5, MIN_SIZE=12),
        LABELS=patches,
        KEEP_UNLABELLED=False,
    )
    rows = records(made("contextfeatures", INPUT=segments, RASTER=mosaic))
    features = [[value for name, value in row.items() if name.endswith("_mean")] for row in rows]
    at_random = KFold(3, shuffle=True, random_state=0)
    assert (
        cross_val_score(
            RandomForestClassifier(20, random_state=0), features, [row["label"] for row in rows], cv=at_random
        ).mean()
        > 0.85
    )


def test_comparing_segmentations(tmp_path):
    inputs, log = field(tmp_path), Log()
    lefts = (0, 10, 20, 30, 40)
    inputs["PLOTS"] = vector(
        tmp_path / "w.gpkg", [box(x, 112, x + 40, 156, 0.002) for x in lefts], weighed=[0.8, 0.62, 0.38, 0.2, 0.0]
    )
    lists = {"SPATIAL_RADIUS": "5", "RANGE_RADIUS": "8, 16", "MIN_SIZE": "10,80"}
    rows = metrics(
        "comparesegmentations", log, **inputs, **lists, TARGET_FIELD="weighed", GROUP_FIELD="row", METHOD="linear"
    )["segmentations"]
    assert [(row["range_radius"], row["min_size"]) for row in rows] == [(8, 10), (8, 80), (16, 10), (16, 80)]
    assert log.text.count("Smoothing") == 2
    for row in rows:
        counts = row["samples_by_rule"]
        assert counts["within"] < counts["majority"] < counts["intersects"]
        assert (
            row["mean_size"] > row["min_size"]
            and row["f1"]["soil"] > 0.9
            and row["dry_matter_squared_correlation"] > 0.9
        )
    alone = metrics(
        "mapspecies", **inputs, SPATIAL_RADIUS=5, RANGE_RADIUS=8, MIN_SIZE=10, GROUP_FIELD="row", METHOD="linear"
    )
    assert sum(alone["samples"].values()) == pytest.approx(rows[0]["samples_by_rule"]["majority"], rel=0.02)


def test_the_farmers_grid_shows_the_target_only_after_calibration(tmp_path, trained):
    frames = vector(
        tmp_path / "f.gpkg",
        [box(i, 0, i + 1, 1) for i in range(5)],
        id=range(5),
        share_clover=[0.0, 0.25, 0.5, 0.75, 1.0],
        dm=[0.0, 0.2, 0.4, 0.6, 0.8],
    )
    joining = {"PLOT_ID_FIELD": "id", "HARVEST_ID_FIELD": "id", "TARGET_FIELD": "dm"}
    calibration = run("calibratedrymatter", INPUT=frames, HARVEST=frames, **joining, OUTPUT_MODEL=TEMPORARY)[
        "OUTPUT_MODEL"
    ]
    legends = []
    for name, more in {"plain": {}, "calibrated": {"CALIBRATION": calibration}}.items():
        grid = QgsVectorLayer(
            made("clovergrid", INPUT=trained["OUTPUT_MAP"], CELL_SIZE=0.16, OUTPUT=tmp_path / f"{name}.gpkg", **more)
        )
        legends.append([entry.label() for entry in grid.renderer().ranges()])
    assert legends[0][0] == "Cover of clover: 0–20 %"
    assert [label.split()[0] for label in legends[1]] == ["Below", "Within", "Above"]
    cells = [row for row in records(grid) if row["share_clover"] is not None]
    assert [row["prediction"] for row in cells] == pytest.approx([0.8 * row["share_clover"] for row in cells], abs=1e-6)
    first = applied(trained, trained["INPUT"], CALIBRATION=calibration)[0]
    assert first["prediction"] == pytest.approx(0.8 * first["share_clover"], abs=1e-6)


def test_an_earlier_flights_figures_do_not_pass_for_the_new_ones(tmp_path, trained):
    earlier = vector(
        tmp_path / "p.gpkg", [box(30, 112, 70, 156, 0.002)], prediction=[0.9], mapped=[1.0], date=["2023-01-01"]
    )
    (row,) = applied({**trained, "PLOTS": earlier}, trained["INPUT"])
    assert row["input_prediction"] == 0.9 and not {"prediction", "date"} & set(row)
