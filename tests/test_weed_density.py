import subprocess
import sys
import zipfile

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from standalone import ROOT
from support import (
    Log,
    box,
    class_names,
    column,
    features,
    meadow,
    metrics,
    pixels,
    point,
    raster,
    records,
    ring,
    run,
    vector,
)
from swardmap.core.zones.chips import cell_lattice, cut_chips
from swardmap.core.zones.polygons import Polygons

SIDE, PIXEL, ACROSS = 32, 0.05, 12
RANKS = np.random.default_rng(0).permutation(48) % 3
# Each score goes with each cover about as often.
NOISE = (RANKS + np.argsort(np.argsort(RANKS, kind="stable"))) % 3
NAMES = np.array(["absent", "<b>some</b>", "very high"])
CORNERS = [(SIDE * (cell % ACROSS), SIDE * (cell // ACROSS)) for cell in range(48)]
FIELDS = ["abc"[cell % ACROSS // 4] for cell in range(48)]
# Weeds fill the top of a cell: none of it, a quarter, or five eighths.
IS_WEED = np.arange(128)[:, None] % SIDE < np.array([0, 8, 20])[RANKS].reshape(4, ACROSS).repeat(SIDE, 0).repeat(
    SIDE, 1
)
ALL = dict.fromkeys(("OUTPUT_MAP", "OUTPUT_PLOTS", "OUTPUT_CELLS", "OUTPUT_MODEL"), "TEMPORARY_OUTPUT")


@pytest.fixture
def scored(tmp_path):
    def with_scores(scores=RANKS, name="cells", is_soil=False, to=None, **columns):
        mosaic = raster(tmp_path / f"{name}.tif", meadow(IS_WEED, 0, is_soil), pixel=PIXEL)
        squares = [box(x, y, x + SIDE, y + SIDE, PIXEL) for x, y in CORNERS]
        cells = vector(tmp_path / f"{name}.gpkg", squares, to=to, **{"score": scores, "field": FIELDS, **columns})
        return {"INPUT": [mosaic], "PLOTS": cells, "TARGET_FIELD": "score"}

    return with_scores


def probabilities(layer, names, prefix="prob_"):
    return np.array([column(layer, f"{prefix}{name}") for name in names], float).T


def test_scores_give_a_map_probabilities_and_a_model(scored):
    inputs = scored([None, None, *RANKS[2:].tolist()], year=[2016 + (field == "c") for field in FIELDS])
    figures = metrics("mapweeddensity", **inputs, **ALL, OUTPUT_WEEDS="TEMPORARY_OUTPUT", SUMMARY_FIELD="year")
    results, plots = figures["results"], figures["results"]["OUTPUT_PLOTS"]
    assert column(plots, "prediction") == column(results["OUTPUT_CELLS"], "prediction") == RANKS.tolist()
    assert probabilities(plots, range(3)).sum(axis=1) == pytest.approx(1)
    assert (class_names(results["OUTPUT_MAP"])[16::32, 16::32].ravel() == RANKS.astype(str)).all()
    assert roc_auc_score(IS_WEED.ravel(), pixels(results["OUTPUT_WEEDS"]).ravel()) > 0.9
    assert list(figures["fields"]) == ["a", "b", "c"] and figures["mean_field_auc"] > 0.95 and not figures["notes"]
    assert {year: group["fields"] for year, group in figures["groups"].items()} == {"2016": 2, "2017": 1}

    again = run("applymodel", INPUT=inputs["INPUT"][0], MODEL=results["OUTPUT_MODEL"], OUTPUT_PLOTS="memory:")[
        "OUTPUT_PLOTS"
    ]
    assert probabilities(again, range(3)) == pytest.approx(probabilities(plots, range(3)))


def test_noise_is_called_useless_and_the_figures_are_those_of_the_held_out_cells(scored):
    ranks, inputs = NOISE, scored(NOISE)
    figures = metrics("mapweeddensity", **inputs, OUTPUT_PLOTS="memory:", OUTPUT_MODEL="TEMPORARY_OUTPUT")
    held_out = probabilities(figures["results"]["OUTPUT_PLOTS"], range(3), "held_prob_")
    assert figures["auc"] == pytest.approx(roc_auc_score(ranks, held_out, multi_class="ovo"))
    assert figures["weighted_kappa"] == pytest.approx(
        cohen_kappa_score(ranks, held_out.argmax(axis=1), weights="quadratic")
    )
    in_fields = [
        roc_auc_score(ranks[rows], held_out[rows], multi_class="ovo")
        for rows in np.array(FIELDS) == np.array([*"abc"])[:, None]
    ]
    assert figures["results"]["MEAN_FIELD_AUC"] == pytest.approx(np.mean(in_fields))
    log, model = Log(), figures["results"]["OUTPUT_MODEL"]
    run("applymodel", log, INPUT=inputs["INPUT"][0], MODEL=model, OUTPUT_PLOTS="memory:")
    assert "Do not spray by its maps" in figures["page"] and "Do not spray by its maps" in log.text


def test_only_the_order_of_the_scores_counts(scored):
    def found(scores, names, name, **more):
        figures = metrics("mapweeddensity", **scored(scores, name), OUTPUT_PLOTS="memory:", **more)
        assert "<b>some" not in figures["page"]
        return probabilities(figures["results"]["OUTPUT_PLOTS"], names)

    plain = found(RANKS, range(3), "plain")
    assert found(np.array(["0,5", "2", "100"])[RANKS], ["0.5", "2", "100"], "uneven") == pytest.approx(plain)
    typed = [name.upper() + " " * (row % 2) for row, name in enumerate(NAMES[RANKS])]
    assert found(typed, NAMES, "names", SCORE_ORDER=", ".join(NAMES)) == pytest.approx(plain)


def test_a_field_that_is_scored_the_other_way_round_is_named(scored):
    fields = ["abcd"[cell % ACROSS // 3] for cell in range(48)]
    figures = metrics("mapweeddensity", **scored(np.where(np.array(fields) == "d", 2 - RANKS, RANKS), field=fields))
    assert figures["lowest_field_auc"] == figures["fields"]["d"]["auc"] < 0.5
    assert "did not carry over to d" in figures["page"]


def test_mosaics_are_fields_unless_they_show_the_same_cells(scored, tmp_path):
    inputs = scored(field=["one"] * 48)
    halves = [str(tmp_path / f"{name}.tif") for name in ("west", "east")]
    for left, path in zip((0, 192), halves):
        gdal.Translate(path, inputs["INPUT"][0], srcWin=[left, 0, 192, 128])
    figures = metrics("mapweeddensity", **{**inputs, "INPUT": halves}, OUTPUT_PLOTS="memory:")
    assert list(figures["fields"]) == ["west", "east"] and len(records(figures["results"]["OUTPUT_PLOTS"])) == 48

    dates = [
        raster(tmp_path / f"{name}.tif", meadow(IS_WEED, seed), pixel=PIXEL)
        for seed, name in enumerate(("may", "june"))
    ]
    squares = [box(x, y, x + SIDE, y + SIDE, PIXEL) for x, y in CORNERS] * 2
    twice = vector(tmp_path / "twice.gpkg", squares, score=np.tile(RANKS, 2), field=["may"] * 48 + ["june"] * 48)
    figures = metrics("mapweeddensity", INPUT=dates, PLOTS=twice, TARGET_FIELD="score", FLIGHT_FIELD="field")
    assert figures["validation"]["by"] == "blocks" and "carries over to another is untested" in figures["page"]


def test_nothing_beyond_the_outline_or_the_mosaic_is_sprayed(scored, tmp_path):
    inputs = scored(field=[None, *FIELDS[1:]])
    outline = vector(tmp_path / "outline.gpkg", [f"POLYGON({ring([(0, 0), (400, 0), (0, 100)], PIXEL)})"])
    figures = metrics("mapweeddensity", **inputs, OUTPUT_MODEL=tmp_path / "m.swardmodel")
    assert list(figures["fields"]) == ["a", "b", "c"]
    applied = run(
        "applymodel", INPUT=inputs["INPUT"][0], MODEL=tmp_path / "m.swardmodel", MASK=outline, OUTPUT_PLOTS="memory:"
    )
    cells = [cell.geometry() for cell in features(applied["OUTPUT_PLOTS"])]
    assert sum(cell.area() for cell in cells) == pytest.approx((400 * 100 - 16 * 4) / 2 * PIXEL**2, rel=0.01)
    (zone, *_) = features(run("sprayzones", INPUT=applied["OUTPUT_PLOTS"], OUTPUT="memory:")["OUTPUT"])
    assert zone.geometry().difference(features(outline)[0].geometry()).area() < 1e-2


def test_a_random_tenth_and_an_earlier_run(scored, tmp_path):
    inputs = scored(NOISE)
    first = metrics("mapweeddensity", **inputs, OUTPUT_PLOTS=tmp_path / "first.shp")
    same = metrics("mapweeddensity", **inputs, EARLIER=tmp_path / "first.shp")["earlier"]
    assert (
        same["paired"]
        and same["auc"] == pytest.approx(first["auc"])
        and {test["p"] for test in same["delong"].values()} == {1}
    )
    figures = metrics("mapweeddensity", **inputs, VALIDATION="random", BALANCE=True)
    assert figures["cells"] == 5 and "hold for these fields only" in figures["page"]


TRAMLINES = [(x + 10, 0, x + 14, 128) for x in range(0, 384, 64)]
IS_TRAMLINE = np.tile(np.isin(np.arange(384) % 64, range(10, 14)), (128, 1))
CLEAN_SHARES = [1 if x % 64 else 0.75 for x, _ in CORNERS]


def test_what_a_mask_covers_has_no_say(scored, tmp_path):
    mask = vector(tmp_path / "mask.gpkg", [box(*line, PIXEL) for line in TRAMLINES], to="EPSG:4326")
    middles = [f"LINESTRING{ring([(x + 2, -9), (x + 2, 140)], PIXEL)}" for x, *_ in TRAMLINES]
    lines, inputs = (
        {"ARTEFACTS": vector(tmp_path / "lines.gpkg", middles), "LINE_WIDTH": 0.2},
        scored(is_soil=IS_TRAMLINE),
    )
    figures = metrics("mapweeddensity", **inputs, **ALL, ARTEFACTS=mask)
    plots, model = (figures["results"][name] for name in ("OUTPUT_PLOTS", "OUTPUT_MODEL"))
    assert column(plots, "clean_share") == CLEAN_SHARES
    assert [row["cells"] for row in figures["clean_shares"].values()] == [0, 0, 0, 24, 24]
    assert [[row["cells"] for row in tests.values()] for tests in figures["cross_test"].values()] == [[48, 24]] * 2
    other = raster(tmp_path / "hedges.tif", np.where(IS_TRAMLINE, 250, meadow(IS_WEED)).astype(np.uint8), pixel=PIXEL)
    again = run("applymodel", INPUT=other, MODEL=model, PLOTS=inputs["PLOTS"], **lines, OUTPUT_PLOTS="memory:")
    assert probabilities(again["OUTPUT_PLOTS"], range(3)) == pytest.approx(probabilities(plots, range(3)))


def test_marked_chips_teach_the_model_its_artefacts(scored, tmp_path):
    places = [(x + offset, y) for x in (0, 128, 256) for y in (12, 44, 68, 100) for offset in (12, 4, 20, 44)]
    kinds = ["tramline" if x % 64 == 12 else "Clean" for x, _ in places]
    marks = vector(tmp_path / "marks.gpkg", [point(x, y, PIXEL) for x, y in places], **{"class": kinds})
    inputs = scored(is_soil=IS_TRAMLINE)
    figures = metrics("mapweeddensity", **inputs, MARKS=marks, CROSS_TEST=False, OUTPUT_MODEL=tmp_path / "m.swardmodel")
    assert figures["artefact_classifier"]["overall_accuracy"] > 0.95 and "cross_test" not in figures
    again = run("applymodel", INPUT=inputs["INPUT"][0], MODEL=tmp_path / "m.swardmodel", OUTPUT_PLOTS="memory:")
    assert column(again["OUTPUT_PLOTS"], "clean_share") == CLEAN_SHARES


def test_chips_and_the_lattice_follow_slanted_cells(runner):
    from osgeo import ogr

    from swardmap.core.imagery.grid import Grid

    slanted, half = [(0, 0), (8, 6), (14, -2), (6, -8)], [(20, 0), (30, 0), (30, 5), (20, 5)]
    shapes = (ogr.CreateGeometryFromWkt(f"POLYGON({ring(corners)})") for corners in (slanted, half))
    cells = Polygons.from_wkb([bytes(shape.ExportToWkb(ogr.wkbNDR)) for shape in shapes])
    chips = cut_chips(cells, 10, runner)
    assert np.bincount(chips.cells).tolist() == [16, 8] and chips.squares.areas == pytest.approx(6.25)
    lattice = cell_lattice(Grid(100, 100, (499_950, 1, 0, 5_650_050, 0, -1)), 10, cells)
    corners = lattice.to_pixels(cells.points[:4])
    assert corners == pytest.approx(corners.round(), abs=1e-6) and np.ptp(corners, axis=0) == pytest.approx(1)


def test_googlenet_trains_saves_reloads_and_predicts(scored, tmp_path, monkeypatch):
    pytest.importorskip("torchvision")
    from swardmap.core.learning import googlenet_training

    splits, split = [], googlenet_training.split_chips

    def watched_split(cells, lesson):
        splits.append([cells[chips] for chips in split(cells, lesson)])
        return split(cells, lesson)

    monkeypatch.setattr(googlenet_training, "split_chips", watched_split)
    inputs, log = {**scored(), "METHOD": "googlenet", "EPOCHS": 4, "CHIP_BANDS": "ExG, red"}, Log()
    figures = metrics("mapweeddensity", log, **inputs, **ALL)
    plots, model = (figures["results"][name] for name in ("OUTPUT_PLOTS", "OUTPUT_MODEL"))
    assert figures["mean_field_auc"] > 0.7 and "Final model, epoch 4: loss" in log.text
    for unseen, (taught, watched) in zip("abc-", splits):
        assert not set(taught) & set(watched) and set(np.bincount([*taught, *watched])) <= {0, 16}
        assert {FIELDS[cell] for cell in [*taught, *watched]} == set("abc") - {unseen}
    assert all(name.endswith((".npy", ".json")) for name in zipfile.ZipFile(model).namelist())
    again = run("applymodel", INPUT=inputs["INPUT"][0], MODEL=model, PLOTS=inputs["PLOTS"], OUTPUT_PLOTS="memory:")
    assert probabilities(again["OUTPUT_PLOTS"], range(3)) == pytest.approx(probabilities(plots, range(3)), abs=1e-5)


def test_googlenet_is_seeded_and_can_be_cancelled(scored, tmp_path):
    pytest.importorskip("torchvision")
    inputs = {**scored(), "METHOD": "googlenet", "EPOCHS": 1, "VALIDATION": "random"}
    paths = [tmp_path / f"{place}.swardmodel" for place in range(3)]
    for seed, path in zip((1, 1, 2), paths):
        run("mapweeddensity", **inputs, SEED=seed, OUTPUT_MODEL=path)
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()
    log = Log()
    log.progressChanged.connect(lambda _: "Training GoogLeNet" in log.text and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("mapweeddensity", log, **inputs, OUTPUT_MODEL=paths[0])
    assert "epoch 1" not in log.text


def test_without_pytorch(scored):
    script = f"""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *more: None if name.startswith("torch") else find(name, *more)
sys.path[:0] = {[str(ROOT / "tools"), str(ROOT / "tests")]!r}
from standalone import start_qgis
start_qgis()
from support import run
print(run("mapweeddensity", **{scored()!r})["AUC"] > 0.9, flush=True)
run("mapweeddensity", **{scored(name="again")!r}, METHOD="googlenet")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["True"]
    assert "GoogLeNet needs PyTorch" in done.stderr and " install " in done.stderr


@pytest.mark.parametrize(
    ("scores", "more", "message"),
    [
        (NAMES[RANKS], {}, "are names: .*SCORE_ORDER"),
        (NAMES[RANKS], {"SCORE_ORDER": "absent, very high"}, "some.*not among"),
        ([1] * 48, {}, "one score"),
        (np.arange(48) / 7, {}, "48 different values"),
        ([0, 1] * 5 + [None] * 38, {}, "10 scored cells"),
        ([-9999, *RANKS[1:].tolist()], {}, "code for a missing value"),
    ],
)
def test_refusals(scored, scores, more, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("mapweeddensity", **scored(scores), **more, **ALL)


def test_the_example_fields_to_spray_zones(trial, tmp_path):
    inputs = {
        "INPUT": [trial[f"WHEAT_{number}"] for number in (1, 2, 3)],
        "PLOTS": trial["WEED_CELLS"],
        "TARGET_FIELD": "score",
    }
    order = "absent, low, medium, high, very high"
    found = run(
        "mapweeddensity", **inputs, SCORE_ORDER=order, ARTEFACTS=trial["TRAMLINES"], OUTPUT_CELLS=tmp_path / "cells.shp"
    )
    zones = run("sprayzones", INPUT=found["OUTPUT_CELLS"], THRESHOLD="high", BUFFER=0, OUTPUT="memory:")
    weedy = [cell for cell in features(found["OUTPUT_CELLS"]) if cell["prediction"] in ("high", "very high")]
    assert zones["SPRAYED_AREA"] == pytest.approx(sum(cell.geometry().area() for cell in weedy), rel=2e-3)
    assert 0 < zones["INFESTED_UNSPRAYED_AREA"] < zones["SAVED_AREA"] / 4


def test_beet_leaving_one_field_out(data):
    found = run("mapweeddensity", INPUT=data / "beet/beet.tif", PLOTS=data / "beet/cells.gpkg", TARGET_FIELD="score")
    assert found["AUC"] >= 0.85 and found["WEIGHTED_KAPPA"] >= 0.8 and found["MEAN_FIELD_AUC"] >= 0.78
