"""Applying a weed model to a flight: each cell's probabilities, and the density map."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...features.statistics import Moments
from ...imagery.classmap import class_map_layout
from ...imagery.grid import Grid
from ...learning.predictors.googlenet import GoogLeNet
from ...ordinal import Scores, as_numbers, score_colours
from ...recipes.model import Model
from ...recipes.scene import Scene
from ...recipes.weeds import WeedRecipe
from ...runner import Runner
from ...table import Table
from ...zones.chips import CHIPS_ACROSS
from ...zones.grids import coarse_grid
from ...zones.painting import write_zone_values
from ...zones.polygons import Polygons
from ...zones.rasterising import PolygonZones, surroundings
from ...zones.summary import measure_zones
from ..applying import UNFAMILIAR_AREA, apply_model
from .artefacts import Screen
from .by_chips import ByChips, cell_medians
from .by_segments import MARGIN
from .lesson import Ground

# The map's pixels along a cell's side, which are enough to show cells that lie at a slant.
MAP_PIXELS = 32


def valid_area(scene: Scene, cells: Polygons, runner: Runner) -> np.ndarray:
    """In m²."""
    grid = scene.spectral.grid
    (counts,) = measure_zones(
        PolygonZones(cells, grid), [Moments(scene.spectral.select([0]), ("count",))], runner
    ).values()
    return np.asarray(counts * grid.pixel_area)


def clean_shares(
    scene: Scene, cleaned: Scene, cells: Polygons, cell_side: float, runner: Runner
) -> tuple[Table, np.ndarray]:
    """The columns `mapped` and `clean_share`, and which cells have half a chip or more to be judged by."""
    counting, recounting = runner.split(1, 1)
    valid = valid_area(scene, cells, counting)
    clean = valid if cleaned is scene else valid_area(cleaned, cells, recounting)
    with np.errstate(invalid="ignore", divide="ignore"):
        mapped = np.nan_to_num(valid / cells.on_ground().areas).clip(max=1).round(2)
        return Table({"mapped": mapped, "clean_share": clean / valid}), clean >= (cell_side / CHIPS_ACROSS) ** 2 / 2


def score_cells(
    model: Model,
    recipe: WeedRecipe,
    scene: Scene,
    cells: Polygons,
    mask: Polygons | None,
    weeds_path: Path,
    runner: Runner,
) -> Table:
    """A model of segments also leaves the weediness of each at `weeds_path`."""
    screen = Screen(mask, model.artefacts)
    dividing, counting, predicting = runner.split(0.2 + 2 * (model.artefacts is not None), 0.2, 4)
    cleaned, _ = screen.divide(scene, cells, recipe.cell_side, dividing)
    shares, enough = clean_shares(scene, cleaned, cells, recipe.cell_side, counting)
    per_plot, judged = model.per_plot or model.estimator, np.flatnonzero(enough)
    inputs, outside = np.full((len(cells), len(per_plot.features)), np.nan), np.zeros(len(cells), bool)
    if len(judged):
        ground, network = Ground(cleaned, np.arange(len(judged)), cells.take(judged)), model.estimator.predictor
        inputs[judged], outside[judged] = (
            _by_chips(model, network, recipe, ground, predicting)
            if isinstance(network, GoogLeNet)
            else _by_segments(model, ground, weeds_path, predicting)
        )
    unknown = np.isnan(inputs).any(axis=1)
    probabilities = np.where(unknown[:, None], np.nan, per_plot.predict(inputs))
    table = score_columns(probabilities, per_plot.outputs, "prediction", "prob_") | {"mapped": shares["mapped"]}
    values = as_numbers(per_plot.outputs)
    if values is None or (np.diff(values) < 0).any():
        # The order of the columns may not last, and “Spray zones” must know that of the scores.
        table = table | {"scale": np.full(len(cells), "; ".join(per_plot.outputs), object)}
    return table | (shares if screen else {}) | {"outside_training": np.ma.masked_where(unknown, outside)}


def _by_segments(model: Model, ground: Ground, path: Path, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    mapping, summing, doubting = runner.split(18, 1, 1)
    region = surroundings(ground.polygons, ground.scene.spectral.grid, MARGIN)
    mapped = apply_model(model, ground.scene, region, path, mapping)
    outside = mapped.doubts(ground.polygons, doubting)["outside_training"]
    return mapped.means(ground.polygons, summing)[:, None], np.ma.filled(outside, False)


def _by_chips(
    model: Model, network: GoogLeNet, recipe: WeedRecipe, ground: Ground, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    reading, predicting = runner.split(1, 9)
    chips, count = ByChips(recipe).gather([ground], reading), len(ground.cells)
    unfamiliar = np.bincount(chips.cells, model.estimator.outside(chips.means).any(axis=1), count)
    medians = cell_medians(network, chips, np.ones(count, bool), len(model.estimator.outputs), predicting)
    return medians, unfamiliar > UNFAMILIAR_AREA * np.bincount(chips.cells, minlength=count)


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))


def score_columns(probabilities: np.ndarray, names: Sequence[str], column: str, prefix: str) -> Table:
    each = {prefix + name: values for name, values in zip(names, probabilities.T)}
    return Table({column: Scores(list(names), likeliest(probabilities)).column, **each})


def write_density(
    path: Path, grid: Grid, cell_side: float, cells: Polygons, table: Table, names: Sequence[str], runner: Runner
) -> None:
    """Where cells overlap, the later one shows."""
    ranks = likeliest(np.column_stack([table[f"prob_{name}"] for name in names]))
    zones = PolygonZones(cells, coarse_grid(grid, max(cell_side / MAP_PIXELS, grid.pixel_size)))
    layout = class_map_layout(names, colours=score_colours(len(names)))
    write_zone_values(path, zones, lambda ids: ranks[ids] + 1, layout, runner)
