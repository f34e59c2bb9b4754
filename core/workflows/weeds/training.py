"""Training a weed model on scored cells, and validating it on fields that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...errors import SwardMapError
from ...features.statistics import Moments
from ...learning.classifiers import make_learner
from ...learning.estimator import Estimator, fit_estimator
from ...learning.folds import Units, choose_units, deal_folds
from ...learning.samples import Samples
from ...learning.tuning import Tuning
from ...ordinal import MOST_SCORES, Scores
from ...recipes.model import Model
from ...recipes.scene import Choices, Scene
from ...recipes.weeds import LARGEST_CHIP, SMALLEST_CHIP, WeedRecipe, channel_image, usual_channel
from ...runner import Runner, task_runner
from ...zones.chips import CHIPS_ACROSS, LIKE_SIDE
from ...zones.overlaps import overlaps
from ...zones.rasterising import PolygonZones
from ...zones.summary import measure_zones
from ..flights import Flight, recipe_for_training
from ..harvest import Observed
from .artefacts import Marks, Screen, learn_artefacts
from .by_chips import ByChips
from .by_segments import BySegments
from .lesson import Course, Ground, Method
from .mapping import clean_shares

FEWEST_CELLS, MOST_CELLS = 15, 50_000
# Of a cell's side. With fewer pixels a cell is a few segments, and a chip is a blur.
FEWEST_PIXELS = 8
BLOCK_FOLDS, RANDOM_SHARE = 5, 0.1
BASELINE_TREES = 100


class Plan(NamedTuple):
    method: str
    channels: Sequence[str]
    at_random: bool
    most_folds: int
    balanced: bool
    cross_test: bool
    epochs: int
    seed: int
    # Groups that the user names are held out as they are, even where they share ground.
    groups_are_given: bool
    masked: bool


@dataclass(frozen=True)
class Trial:
    """What validation found for each cell. Probabilities are (cell, score), and NaN for one that was not held out."""

    course: Course
    units: Units
    units_share_ground: bool
    held_out: np.ndarray
    baseline: np.ndarray
    clean_share: np.ndarray
    # By what was trained on and then what was tested on: `clean` or `artefact`.
    crossed: dict[str, dict[str, np.ndarray]]


def weed_recipe(
    flights: Sequence[Flight], observed: Observed, scores: Scores, plan: Plan, runner: Runner
) -> tuple[WeedRecipe, list[Scene]]:
    scored = observed.on_flight.any(axis=0)
    _require_lesson(scores.ranks[scored], observed.target)
    sides = np.sqrt(observed.polygons.on_ground().areas[scored])
    side, recipe = (
        float(np.median(sides)),
        recipe_for_training([replace(flight, height=None) for flight in flights], Choices()),
    )
    pixel = recipe.pixel_size or flights[0].mosaic.grid.pixel_size
    if side < FEWEST_PIXELS * pixel:
        raise SwardMapError(
            f"The cells are {side / pixel:.1f} pixels across, and need at least {FEWEST_PIXELS}. Score larger cells, "
            "or fly lower."
        )
    if larger := int((sides > LIKE_SIDE * side).sum()):
        runner.warn(f"Most cells are {side:.3g} m across, and {larger} are much larger. Each still counts as one cell.")
    chip_pixels = int(np.clip(round(side / CHIPS_ACROSS / pixel), SMALLEST_CHIP, LARGEST_CHIP))
    if plan.method == "googlenet" and recipe.pixel_size:
        recipe = replace(recipe, pixel_size=max(pixel, side / CHIPS_ACROSS / chip_pixels))
    scenes = [Scene.of(recipe, flight.mosaic, None, runner) for flight in flights]
    channels: tuple[str, ...] = ()
    if plan.method == "googlenet":
        channels = tuple(plan.channels or [usual_channel(scenes[0].spectral)])
        channel_image(scenes[0].spectral, channels)
        runner.info(f"The chips are {chip_pixels} × {chip_pixels} pixels of {', '.join(channels)}.")
    return WeedRecipe(recipe, round(side, 6), channels, chip_pixels, plan.masked), scenes


def _require_lesson(ranks: np.ndarray, column: str, which: str = "on the mosaics") -> None:
    kinds = len(np.unique(ranks))
    if not FEWEST_CELLS <= len(ranks) <= MOST_CELLS:
        raise SwardMapError(
            f"There are {len(ranks):,} scored cells {which}. Training takes {FEWEST_CELLS} to {MOST_CELLS:,}, and does "
            "best with a hundred or more in each of several fields."
        )
    if not 2 <= kinds <= MOST_SCORES:
        raise SwardMapError(
            f"“{column}” has {'one score' if kinds == 1 else f'{kinds} different values'} in the cells {which}, and a "
            f"scale has 2 to {MOST_SCORES}. Choose the column with the scores, or group the values into classes."
        )


def train_weeds(
    recipe: WeedRecipe,
    scenes: Sequence[Scene],
    observed: Observed,
    scores: Scores,
    screen: Screen,
    marks: Marks | None,
    plan: Plan,
    runner: Runner,
) -> tuple[Model, Trial, dict[str, Any]]:
    figures: dict[str, Any] = {}
    crossing, effort = plan.cross_test and (bool(screen) or marks is not None), 200 if recipe.channels else 5
    marking, screening, comparing, gathering, regathering, learning, relearning = runner.split(
        marks is not None, 1 + 2 * (marks is not None), 1, 10, 10 * crossing, effort, effort * crossing
    )
    if marks is not None:
        classifier, figures["artefact_classifier"] = learn_artefacts(scenes, marks, recipe.cell_side, marking)
        screen = replace(screen, classifier=classifier)
    clean, spoilt, clean_share, band_means = _survey(recipe, scenes, observed, screen, screening)
    usable = np.concatenate([ground.cells for ground in clean] or [np.empty(0, int)])
    _require_lesson(scores.ranks[usable], observed.target, "with enough clean, valid pixels")
    if lost := int(observed.on_flight.sum()) - len(usable):
        runner.warn(f"{lost} scored cells have hardly any clean, valid pixel, and are not trained on.")
    course, units, share_ground = _course(observed, scores, np.sort(usable), plan, runner)
    method: Method[Any] = ByChips(recipe, plan.epochs, plan.seed) if recipe.channels else BySegments()
    baseline, evidence = (
        _baseline(band_means, np.sort(usable), course, plan.seed, comparing),
        [method.gather(clean, gathering)],
    )
    spoilt = [_among(ground, usable) for ground in spoilt if np.isin(ground.cells, usable).any()]
    crossing = crossing and _can_teach(spoilt, course)
    if crossing:
        evidence.append(method.gather(spoilt, regathering))
    learnt, crossed = method.learn(evidence, course, True, learning), {}
    if crossing:
        crossed["clean"] = dict(zip(("clean", "artefact"), learnt.held_out))
        crossed["artefact"] = dict(
            zip(("artefact", "clean"), method.learn(evidence[::-1], course, False, relearning).held_out)
        )
    # To digits that any file keeps, so that the figures can be worked out again from the plots.
    held_out = learnt.held_out[0].round(12)
    tested = np.isfinite(held_out[:, 0])
    link = learnt.link.softened(scores.ranks[tested], learnt.held_out[0][tested])
    inputs = scores.names if recipe.channels else ["mean"]
    per_plot = Estimator.around(
        link.predictor, np.array([[0], [1]], np.float32).repeat(len(inputs), 1), inputs, scores.names
    )
    model = Model(
        "score", learnt.estimator, plan.method, recipe, (), observed.target, per_plot, artefacts=screen.classifier
    )
    return model, Trial(course, units, share_ground, held_out, baseline, clean_share, crossed), figures | learnt.figures


def _survey(
    recipe: WeedRecipe, scenes: Sequence[Scene], observed: Observed, screen: Screen, runner: Runner
) -> tuple[list[Ground], list[Ground], np.ndarray, np.ndarray]:
    """The clean ground and that with artefacts, each cell's clean share, and its means of the bands and greenness."""
    count = len(observed.polygons)
    clean, spoilt, shares, means = (
        [],
        [],
        np.full(count, np.nan),
        np.full((count, len(recipe.image.bands) + 1), np.nan, np.float32),
    )
    for scene, on_it, step in zip(scenes, observed.on_flight, runner.split(*observed.on_flight.sum(axis=1))):
        if not on_it.any():
            continue
        dividing, counting, averaging = step.split(3, 1, 1)
        cells = np.flatnonzero(on_it)
        polygons = observed.polygons.take(cells)
        cleaned, artefacts = screen.divide(scene, polygons, recipe.cell_side, dividing)
        table, enough = clean_shares(scene, cleaned, polygons, recipe.cell_side, counting)
        shares[cells] = table["clean_share"]
        bands = measure_zones(
            PolygonZones(polygons, scene.spectral.grid),
            [Moments(image, ("mean",)) for image in (cleaned.spectral, cleaned.colour.select([1]))],
            averaging,
        )
        means[cells] = bands.matrix(list(bands))
        if enough.any():
            clean.append(_among(Ground(cleaned, cells, polygons), cells[enough]))
        if artefacts is not None:
            has_chip = clean_shares(scene, artefacts, polygons, recipe.cell_side, averaging)[1]
            spoilt.append(_among(Ground(artefacts, cells, polygons), cells[has_chip]))
    return clean, spoilt, shares, means


def _among(ground: Ground, cells: np.ndarray) -> Ground:
    kept = np.flatnonzero(np.isin(ground.cells, cells))
    return Ground(ground.scene, ground.cells[kept], ground.polygons.take(kept))


def _can_teach(grounds: Sequence[Ground], course: Course) -> bool:
    cells = np.concatenate([ground.cells for ground in grounds] or [np.empty(0, int)])
    return all((~unseen[cells]).sum() >= FEWEST_CELLS // 2 for unseen in course.held_out(False))


def _course(
    observed: Observed, scores: Scores, usable: np.ndarray, plan: Plan, runner: Runner
) -> tuple[Course, Units, bool]:
    (units, share_ground), ranks = _fields(observed, usable, plan.groups_are_given, runner), scores.ranks[usable]
    fields, folds = np.full((2, len(scores.ranks)), -1)
    fields[usable] = units.codes
    if plan.at_random:
        folds[np.random.RandomState(plan.seed).permutation(usable)[: max(2, round(RANDOM_SHARE * len(usable)))]] = 0
    else:
        folds[usable] = deal_folds(
            units.codes, ranks, min(plan.most_folds, BLOCK_FOLDS) if units.kind == "blocks" else plan.most_folds
        )
    return Course(scores, fields, folds, plan.balanced), units, share_ground


def _fields(observed: Observed, usable: np.ndarray, as_given: bool, runner: Runner) -> tuple[Units, bool]:
    """Also whether two of them share ground, so that testing one on the other flatters."""
    groups, cells = observed.groups, observed.polygons.take(usable)
    if groups is not None and (named := usable[groups.codes[usable] >= 0]).size:
        # A cell without a field's name is of the nearest cell's.
        nearest = named[KDTree(observed.polygons.middles[named]).query(cells.middles)[1]]
        codes = groups.codes.copy()
        codes[usable] = np.where(codes[usable] >= 0, codes[usable], codes[nearest])
        observed = replace(observed, groups=replace(groups, codes=codes))
    units, shared = observed.units(usable, BLOCK_FOLDS), overlaps(cells, cells, runner.split(0, 1)[0])
    first, second = units.codes[shared.first], units.codes[shared.second]
    same = (shared.area > 0.25 * cells.areas[shared.first]) & (first != second)
    if as_given or units.kind == "blocks" or not same.any():
        return units, bool(as_given and same.any())
    count, fields = connected_components(
        coo_matrix((np.ones(same.sum()), (first[same], second[same])), [len(units.names)] * 2)
    )
    if len(np.unique(fields[units.codes])) == 1:
        return choose_units(len(usable), BLOCK_FOLDS, None, None, cells.middles), False
    names = [" and ".join(np.array(units.names)[fields == field]) for field in range(count)]
    return Units(units.kind, fields[units.codes], names), False


def _baseline(means: np.ndarray, usable: np.ndarray, course: Course, seed: int, runner: Runner) -> np.ndarray:
    """A random forest on the cells' band means, which is what the study set out to improve on."""
    samples = Samples(means, course.scores.ranks, len(course.scores.names), course.fields, np.ones(len(means)))
    forest, predicted = make_learner("random_forest", Tuning(BASELINE_TREES, seed)), course.no_predictions()

    def predict(unseen: np.ndarray) -> np.ndarray:
        taught = samples.take(usable[~unseen[usable]])
        return fit_estimator(forest, taught, [""] * means.shape[1], (), task_runner())[0].predict(means[unseen])

    for unseen, found in zip(course.held_out(False), runner.map(predict, course.held_out(False))):
        predicted[unseen] = found
    return predicted
