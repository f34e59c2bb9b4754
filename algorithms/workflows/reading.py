"""From a workflow's parameters to what the core trains on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...core.classes import looks_bare
from ...core.estimation.harvest_sheet import require_shares, weighed_shares
from ...core.learning.folds import one_group
from ...core.learning.training import Training
from ...core.recipes.recipe import Merging
from ...core.recipes.scene import Choices
from ...core.runner import Runner
from ...core.values import Categories
from ...core.workflows.flights import Flight, samples_on_flights, scenes_for_training
from ...core.workflows.harvest import Observed
from ...core.workflows.species import Teaching
from ...core.zones.polygons import Polygons
from ..framework.layers import Rows
from ..shared.cover import read_not_vegetation
from ..shared.patches import read_patches
from ..shared.samples import read_tuning
from .flights import named_flights

if TYPE_CHECKING:
    from ..framework.job import Job

OF_RECIPE = {
    "default": {"METHOD": "blend", "RULE": "majority"},
    "pranga2024": {"METHOD": "random_forest", "RULE": "intersects"},
}


def read_sizes(job: Job) -> Choices:
    if job.choice("SEGMENTER") == "multiresolution":
        return Choices(merging=Merging(job.number("SCALE"), job.number("SHAPE"), job.number("COMPACTNESS")))
    spatial, size = (job.integer(name) if job.given(name) else None for name in ("SPATIAL_RADIUS", "MIN_SIZE"))
    return Choices(spatial_radius=spatial, range_radius=job.optional_number("RANGE_RADIUS"), min_size=size)


def read_teaching(job: Job, flights: Sequence[Flight], sizes: Choices, runner: Runner) -> tuple[Teaching, list[str]]:
    """Also returns the classes that are not vegetation."""
    patches, recipe = read_patches(job, flights[0].mosaic.grid.crs), job.choice("RECIPE")
    classes = patches.classes.names
    not_vegetation = read_not_vegetation(job, classes, [name for name in classes if looks_bare(name)])
    method, rule = (
        OF_RECIPE[recipe][name] if job.choice(name) == "recipe" else job.choice(name) for name in ("METHOD", "RULE")
    )
    training = Training(method, read_tuning(job), job.integer("FOLDS"))
    scenes = scenes_for_training(flights, sizes._replace(features=recipe, engine=job.choice("ENGINE")), runner)
    named = named_flights(job, job.layer("LABELS").read())
    on_flight = samples_on_flights(patches.polygons, named, flights, patches.label, runner) & (
        patches.classes.codes >= 0
    )
    if training.folds > 1 and on_flight.any(axis=1).sum() == 1 and patches.groups and len(patches.groups.names) == 1:
        raise one_group()
    return Teaching(scenes, [flight.name for flight in flights], patches, on_flight, rule, training), not_vegetation


def read_shares(job: Job, rows: Rows) -> np.ndarray:
    target, totals = job.text("TARGET_FIELD"), job.names("TOTAL_FIELDS", rows.layer.columns)
    shares = weighed_shares(rows.table([target, *totals]), target, totals)
    require_shares(shares, target)
    return shares


def read_observed(
    job: Job,
    flights: Sequence[Flight],
    rows: Rows,
    values: np.ndarray,
    runner: Runner,
    outlines: Polygons | None = None,
) -> Observed:
    """`outlines` stand in for the rows' own."""
    target, polygons = job.text("TARGET_FIELD"), outlines or rows.polygons
    if missing := int(np.isnan(values).sum()):
        job.runner.info(f"{missing} of the {len(rows)} rows have no “{target}”, and are not trained on.")
    groups = Categories.of(rows.cells(job.text("GROUP_FIELD"))) if job.given("GROUP_FIELD") else None
    if groups is not None and len(groups.take(np.isfinite(values)).names) == 1:
        raise one_group()
    on_flight = samples_on_flights(polygons, named_flights(job, rows), flights, rows.layer.label, runner)
    return Observed(
        polygons, values, target, groups, on_flight & np.isfinite(values), [flight.name for flight in flights]
    )
