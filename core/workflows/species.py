"""Training a species model on drawn patches, in one flight or several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classes import require_two_classes
from ..errors import listed
from ..features.colour import greenness_of
from ..features.columns import likely_features
from ..learning.classifiers import make_learner
from ..learning.classifiers.ensembles import GroundFirst
from ..learning.folds import Units, choose_units
from ..learning.samples import Labelled, Learner, Samples
from ..learning.training import Training, train_classifier
from ..recipes.model import Model
from ..recipes.scene import Scene
from ..runner import Runner
from ..spread import even_draw
from ..table import Table
from ..values import Categories
from ..zones.chosen import ChosenZones
from ..zones.labelling import Patches, choose_patches
from ..zones.pixel_overlaps import pixel_overlaps
from ..zones.polygons import Polygons
from ..zones.rasterising import surroundings
from ..zones.segments import Segments
from ..zones.summary import measure_zones
from .advice import advise

# Pixels that are segmented around a patch, so that its segments end where the image says.
MARGIN = 16
# Of one flight. Larger classes are thinned first.
MOST_SAMPLES = 30_000
MOST_OF_A_CLASS = 5000


@dataclass(frozen=True)
class Teaching:
    """What a species model is to learn from."""

    scenes: Sequence[Scene]
    flight_names: Sequence[str]
    patches: Patches
    # Which patches describe which flight, as (flight, patch).
    on_flight: np.ndarray
    rule: str
    training: Training

    def region(self, flight: int) -> Polygons:
        drawn = self.patches.polygons.take(np.flatnonzero(self.on_flight[flight]))
        return surroundings(drawn, self.scenes[flight].spectral.grid, MARGIN)

    def learner(self, features: Sequence[str]) -> Learner:
        learner, scene = make_learner(self.training.method, self.training.tuning), self.scenes[0]
        if scene.recipe.features != "default":
            return learner
        own = [f"{band}_{statistic}" for band in scene.colour.band_names for statistic in ("mean", "std")]
        own += ["height_mean"] * scene.recipe.uses_height
        # Brightness tells one day from another better than it tells species apart.
        exposure = ("brightness_mean", "brightness_near_mean", "brightness_wide_mean")
        return GroundFirst(
            learner,
            tuple(map(features.index, own)),
            tuple(place for place, name in enumerate(features) if name not in exposure),
            features.index("greenness_mean"),
            greenness_of(scene.spectral).plant_threshold,
        )


@dataclass(frozen=True)
class Examples:
    """The labelled segments of one flight."""

    table: Table
    # The same segments, each under one of the other conditions. Empty for a recipe that has none.
    altered: Table
    patches: np.ndarray
    weights: np.ndarray
    any_overlap: bool


def train_species(teaching: Teaching, not_vegetation: Sequence[str], runner: Runner) -> tuple[Model, dict[str, Any]]:
    gathering, learning = runner.split(1, 2)
    flights = np.flatnonzero(teaching.on_flight.any(axis=1)).tolist()
    examples = []
    for flight, step in zip(flights, gathering.split(*[1] * len(flights))):
        segmenting, measuring = step.split(1, 4)
        segments = teaching.scenes[flight].segment(teaching.region(flight), segmenting)
        examples.append(gather_examples(teaching, flight, segments, measuring))
    return learn_species(teaching, examples, not_vegetation, learning)


def gather_examples(teaching: Teaching, flight: int, segments: Segments, runner: Runner) -> Examples:
    scene, numbers = teaching.scenes[flight], np.flatnonzero(teaching.on_flight[flight])
    patches = teaching.patches.take(numbers)
    scenes = [scene, *scene.variants()]
    labelling, *measuring = runner.split(0.2, *[1] * len(scenes))
    shared, sizes = pixel_overlaps(segments, patches.polygons, labelling)
    chosen, areas = choose_patches(shared, sizes, patches, teaching.rule)
    ids = np.flatnonzero(chosen >= 0)
    classes = patches.classes.codes[chosen[ids]]
    # The study's forest weighs no sample, so thinning must keep the classes' proportions for it.
    limit = MOST_OF_A_CLASS / np.bincount(classes)[classes] if scenes[1:] else MOST_SAMPLES / max(len(ids), 1)
    kept_share = np.minimum(np.ones(len(ids)), limit)
    kept = even_draw(len(ids)) < kept_share
    turns = [np.arange(turn, kept.sum(), len(scenes) - 1) for turn in range(len(scenes) - 1)]
    table, *variants = (
        measure_zones(ChosenZones(segments, ids[kept][rows]), variant.measures(), step)
        for variant, rows, step in zip(scenes, [np.arange(kept.sum()), *turns], measuring)
    )
    altered = Table.stacked(variants).take(np.argsort(np.concatenate(turns))) if turns else Table()
    return Examples(table, altered, numbers[chosen[ids[kept]]], (areas[ids] / kept_share)[kept], len(shared.area) > 0)


def learn_species(
    teaching: Teaching, examples: Sequence[Examples], not_vegetation: Sequence[str], runner: Runner
) -> tuple[Model, dict[str, Any]]:
    patches, patch_of = teaching.patches, np.concatenate([flight.patches for flight in examples])
    if not len(patch_of):
        raise patches.nothing_labelled(teaching.rule, any(flight.any_overlap for flight in examples), "the mosaic")
    classes = patches.classes.take(patch_of)
    require_two_classes(classes.names, f"the segments that {patches.label} covers")
    table, altered = (
        Table.stacked(flight.table for flight in examples),
        Table.stacked(flight.altered for flight in examples),
    )
    features = likely_features(list(table), has_geometry=True)
    units = _units(teaching, patch_of)
    weights = np.concatenate([flight.weights for flight in examples])
    samples = Samples(
        table.matrix(features),
        classes.codes,
        len(classes.names),
        units.codes,
        weights,
        altered.matrix(features) if altered else None,
    )
    labelled, training = Labelled(samples, features, classes.names, units), teaching.training
    estimator, figures = train_classifier(labelled, training, runner, teaching.learner(features))
    not_vegetation = [name for name in not_vegetation if name in classes.names]
    notes = _cautions(teaching, classes.names, not_vegetation, units)
    for note in notes:
        runner.warn(note)
    figures["notes"] += notes
    recipe = teaching.scenes[0].recipe
    figures |= {"recipe": recipe.to_json(), "flights": teaching.flight_names, "not_vegetation": not_vegetation}
    figures |= advise(labelled, patch_of, figures)
    return Model("classes", estimator, training.method, recipe, not_vegetation), figures


def _units(teaching: Teaching, patch_of: np.ndarray) -> Units:
    patches, flights = teaching.patches, teaching.on_flight.argmax(axis=0)[patch_of]
    if len(np.unique(flights)) > 1:
        return Units("flights", flights, list(teaching.flight_names))
    groups = patches.groups and patches.groups.take(patch_of)
    positions = patches.polygons.middles[patch_of]
    return choose_units(len(patch_of), teaching.training.folds, groups, Categories.of(patch_of), positions)


def _cautions(teaching: Teaching, classes: Sequence[str], not_vegetation: Sequence[str], units: Units) -> list[str]:
    notes = []
    if lost := [name for name in teaching.patches.classes.names if name not in classes]:
        notes.append(f"No segment got the class {listed(lost)}, so the model does not know it. Draw larger patches.")
    if units.kind != "flights":
        notes.append(
            "The model was trained and validated on one flight, so how well it carries over to another is untested. "
            "To find out, train on two flights at once."
        )
    if not not_vegetation:
        notes.append(
            "There is no soil class, so any soil and litter is counted as one of the plants. Draw some patches of "
            "bare ground, and name their class in NOT_VEGETATION."
        )
    return notes
