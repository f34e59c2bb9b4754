"""Accuracy on visits and fields that the model has not seen, for both recipes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Callable

import numpy as np
import scenes
from harness import WORK, benchmark, best, in_batch, long_benchmark, run
from osgeo import gdal, ogr

RECIPES = ("default", "pranga2024")


def subset(source: Path, column: str, values: list[str], inside: bool) -> Path:
    path = WORK / f"{source.stem}_subset.gpkg"
    path.unlink(missing_ok=True)
    listed = ", ".join(f"'{value}'" for value in values)
    gdal.VectorTranslate(str(path), str(source), where=f"{column} {'IN' if inside else 'NOT IN'} ({listed})")
    return path


def values_of(path: Path, column: str) -> np.ndarray:
    source = ogr.Open(str(path))
    return np.array([feature[column] for feature in source.GetLayer()])


def with_interval(score: Callable[[np.ndarray], float], visits: np.ndarray, decimals: int) -> str:
    from swardmap.core.learning.scores.bootstrap import bootstrap_interval

    low, high = bootstrap_interval(score, visits)
    return f"{score(np.arange(len(visits))):.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def describe_shares(title: str, predicted: np.ndarray, weighed: np.ndarray, visits: np.ndarray) -> None:
    scores = {
        "squared correlation": (lambda rows: np.corrcoef(predicted[rows], weighed[rows])[0, 1] ** 2, 2),
        "R²": (lambda rows: 1 - np.mean((predicted - weighed)[rows] ** 2) / weighed[rows].var(), 2),
        "mean error in points": (lambda rows: 100 * np.abs(predicted - weighed)[rows].mean(), 1),
    }
    print(
        f"  {title:<26}"
        + ", ".join(f"{name} {with_interval(score, visits, decimals)}" for name, (score, decimals) in scores.items()),
        flush=True,
    )


def held_out_shares(recipe: str, mosaics: list[Path]) -> list[np.ndarray]:
    """Five folds: the visits in alphabetical order, dealt in turn. Each model is applied to each of the mosaics."""
    folder = scenes.DATA / "swards"
    names, visits = (values_of(folder / "quadrats.gpkg", column) for column in ("quadrat", "visit"))
    shares: list[dict[str, float]] = [{} for _ in mosaics]
    for fold in range(5):
        held_out = sorted(set(visits))[fold::5]
        labels = subset(folder / "labels.gpkg", "visit", held_out, inside=False)
        training = {
            "INPUT": folder / "swards.tif",
            "LABELS": labels,
            "NOT_VEGETATION": "other",
            "RECIPE": recipe,
            "FOLDS": 0,
        }
        model = run("mapspecies", **training, OUTPUT_MODEL=WORK / "fold.swardmodel")["OUTPUT_MODEL"]
        plots = subset(folder / "quadrats.gpkg", "visit", held_out, inside=True)
        for mosaic, found in zip(mosaics, shares):
            table = run("applymodel", INPUT=mosaic, MODEL=model, PLOTS=plots, OUTPUT_PLOTS="memory:")["OUTPUT_PLOTS"]
            found |= {plot["quadrat"]: plot["share_clover"] or 0.0 for plot in table.getFeatures()}
    return [np.array([found[name] for name in names]) for found in shares]


def coarser_swards() -> Path:
    """As if flown a third higher."""
    path = WORK / "swards_coarser.tif"
    gdal.Warp(str(path), str(scenes.DATA / "swards/swards.tif"), xRes=0.0027, yRes=0.0027, resampleAlg="average")
    return path


@benchmark
def swards() -> None:
    if not scenes.real_data("swards"):
        return
    folder = scenes.DATA / "swards"
    weighed, visits = (values_of(folder / "quadrats.gpkg", column) for column in ("clover_share", "visit"))
    print(
        "\nClover's share against the weighed share, five folds by visit, with 95 % intervals from redrawing the visits"
    )
    for recipe in RECIPES:
        same, coarser = held_out_shares(recipe, [folder / "swards.tif", coarser_swards()])
        describe_shares(recipe, same, weighed, visits)
        describe_shares("  applied at 2.7 mm", coarser, weighed, visits)
    harvest = {"INPUT": folder / "swards.tif", "PLOTS": folder / "quadrats.gpkg", "GROUP_FIELD": "visit"}
    run("learnfromharvest", **harvest, TARGET_FIELD="clover_share", OUTPUT_METRICS=WORK / "harvest.json")
    describe_shares(
        "learnfromharvest", np.array(json.loads((WORK / "harvest.json").read_text())["predicted"]), weighed, visits
    )
    outputs = {"OUTPUT_MAP": WORK / "out.tif", "OUTPUT_PLOTS": WORK / "out.gpkg", "OUTPUT_REPORT": WORK / "out.html"}
    timing = best(
        lambda: run("mapspecies", **harvest, LABELS=folder / "labels.gpkg", NOT_VEGETATION="other", **outputs), 1
    )
    print(f"  mapspecies with validation, map and report takes {timing.seconds:.0f} s")


@benchmark
def beet() -> None:
    if not scenes.real_data("beet"):
        return
    folder = scenes.DATA / "beet"
    truth = gdal.Open(str(folder / "truth.tif")).ReadAsArray()
    print("\nF1 per pixel on sugar beet, leaving one field out")
    for recipe in RECIPES:
        matrix = np.zeros((4, 4))
        for field in values_of(folder / "fields.gpkg", "field"):
            labels, plots = (
                subset(folder / "labels.gpkg", "field", [field], False),
                subset(folder / "fields.gpkg", "field", [field], True),
            )
            run(
                "mapspecies",
                INPUT=folder / "beet.tif",
                LABELS=labels,
                PLOTS=plots,
                RECIPE=recipe,
                FOLDS=0,
                OUTPUT_MAP=WORK / "out.tif",
            )
            # The map's classes are crop, soil and weed, and the truth's are soil, crop and weed.
            predicted = np.array([0, 2, 1, 3])[gdal.Open(str(WORK / "out.tif")).ReadAsArray()]
            matrix += np.bincount(4 * truth.ravel() + predicted.ravel(), minlength=16).reshape(4, 4)
        matrix = matrix[1:, 1:]
        f1 = 2 * np.diag(matrix) / (matrix.sum(axis=0) + matrix.sum(axis=1))
        print(f"  {recipe:<26}macro {f1.mean():.3f}, soil {f1[0]:.3f}, crop {f1[1]:.3f}, weed {f1[2]:.3f}", flush=True)


def weed_scores(method: str) -> None:
    if not scenes.real_data("weeds"):
        return
    folder, path = scenes.DATA / "beet", WORK / "weeds.json"
    inputs = {"INPUT": folder / "beet.tif", "PLOTS": folder / "cells.gpkg", "TARGET_FIELD": "score", "METHOD": method}
    timing = in_batch("mapweeddensity", {**inputs, "OUTPUT_METRICS": path, "OUTPUT_MAP": WORK / "out.tif"}, 1)
    figures = json.loads(path.read_text())
    print(f"\nWeed scores on sugar beet, leaving one field out, in {timing.seconds:.0f} s and {timing.peak_mb:.0f} MB")
    for title, found in {method: figures, "band means": figures["baseline"]}.items():
        fields = ", ".join(f"{field['auc']:.2f}" for field in found["fields"].values())
        print(
            f"  {title:<26}pooled AUC {found['auc']:.3f}, weighted kappa {found['weighted_kappa']:.3f}, "
            f"mean AUC per field {found['mean_field_auc']:.3f} ({fields})",
            flush=True,
        )


@benchmark
def weeds() -> None:
    weed_scores("segments")


@long_benchmark
def googlenet() -> None:
    weed_scores("googlenet")
