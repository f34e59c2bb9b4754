"""From the parameters of “Map weed density” to what the core trains on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import SwardMapError, listed
from ...core.joining import match_rows
from ...core.ordinal import Scores, read_order, read_scores
from ...core.runner import Runner
from ...core.values import Categories
from ...core.workflows.flights import Flight, on_flights
from ...core.workflows.harvest import Observed
from ...core.workflows.weeds.artefacts import Marks
from ...core.workflows.weeds.figures import Earlier
from ...core.workflows.weeds.training import Plan
from ...core.zones.polygons import Polygons
from ..framework.layers import Rows
from .flights import named_flights
from .reading import read_observed

if TYPE_CHECKING:
    from ..framework.job import Job


def read_plan(job: Job) -> Plan:
    if job.given("CHIP_BANDS") and job.choice("METHOD") != "googlenet":
        job.runner.info("CHIP_BANDS is for googlenet. Segments use all spectral bands.")
    return Plan(
        method=job.choice("METHOD"),
        channels=job.names("CHIP_BANDS"),
        at_random=job.choice("VALIDATION") == "random",
        most_folds=job.integer("FOLDS"),
        balanced=job.flag("BALANCE"),
        cross_test=job.flag("CROSS_TEST"),
        epochs=job.integer("EPOCHS"),
        seed=job.integer("SEED"),
        groups_are_given=job.given("GROUP_FIELD"),
        masked=job.given("ARTEFACTS"),
    )


def read_scored(job: Job, flights: Sequence[Flight], rows: Rows, runner: Runner) -> tuple[Observed, Scores]:
    column = job.text("TARGET_FIELD")
    if not rows.layer.has_polygons:
        raise SwardMapError(
            f"{rows.layer.label} has no polygons. Turn points into cells with QGIS's “Rectangles, ovals, diamonds”."
        )
    scores = read_scores(rows.cells(column), column, read_order(job.text("SCORE_ORDER")))
    job.runner.info(f"The scores, from the fewest weeds to the most: {listed(scores.names, 20)}.")
    observed = read_observed(job, flights, rows, np.where(scores.ranks >= 0, scores.ranks, np.nan), runner)
    if observed.groups is None and rows.layer.find("field"):
        fields = Categories.of(rows.cells("field"))
        if len(fields.take(observed.on_flight.any(axis=0)).names) > 1:
            job.runner.info("The fields are those of the column “field”.")
            observed = replace(observed, groups=fields)
    return observed, scores


def read_marks(job: Job, flights: Sequence[Flight], runner: Runner) -> Marks | None:
    if not job.given("MARKS"):
        return None
    rows = job.layer("MARKS").read(flights[0].mosaic.grid.crs)
    kinds = Categories.of(rows.cells(job.text("MARK_FIELD")))
    is_clean = [name.casefold() == "clean" for name in kinds.names]
    if all(is_clean) or not any(is_clean) or sum("clean" in name.casefold() for name in kinds.names) > 1:
        raise SwardMapError(
            f"The marks are {listed(kinds.names) or 'unnamed'}. Call those on clean crop “clean”, and the others by "
            "their "
            "artefact, such as tramline or hedge."
        )
    job.runner.info(f"Marked as artefacts: {listed(name for name in kinds.names if name.casefold() != 'clean')}.")
    on_flight = on_flights(rows.polygons, named_flights(job, rows, required=False), flights, rows.layer.label, runner)
    return Marks(rows.polygons, ~np.array(is_clean)[kinds.codes], rows.layer.has_points, on_flight & (kinds.codes >= 0))


def read_earlier(job: Job, observed: Observed, scores: Scores) -> Earlier | None:
    if not job.given("EARLIER"):
        return None
    layer, columns = job.layer("EARLIER"), [f"held_prob_{name}" for name in scores.names]
    layer.require(
        [observed.target, *columns], "Comparing with an earlier run", "Give its plot figures, with the same scores."
    )
    rows = layer.read(observed.polygons.crs)
    if sum(name.startswith("held_") for name in layer.columns) > len(columns) + 1:
        raise SwardMapError(
            f"{layer.label} has more scores than this run's {listed(scores.names, 20)}, so the two cannot be compared."
        )
    ranks = read_scores(rows.cells(observed.target), observed.target, scores.names).ranks
    probabilities = np.column_stack([rows.numbers(column) for column in columns])
    tested = np.flatnonzero((ranks >= 0) & np.isfinite(probabilities).all(axis=1))
    if not len(tested):
        raise SwardMapError(f"No cell of {layer.label} has a score and held-out probabilities.")
    side = np.sqrt(np.median(observed.polygons.areas))
    theirs = _places(
        rows.polygons.take(tested), side, rows.take(tested).cells("flight") if layer.find("flight") else []
    )
    flights = np.array(observed.flight_names)[observed.on_flight.argmax(axis=0)].tolist()
    ours = _places(observed.polygons, side, flights if layer.find("flight") else [])
    by_place, by_flight = (
        match_rows([key[:size] for key in theirs], [key[:size] for key in ours]).rows for size in (2, 3)
    )
    return Earlier(ranks[tested], probabilities[tested], np.where(by_place >= 0, by_place, by_flight))


def _places(cells: Polygons, side: float, flights: Sequence[object]) -> list[tuple[object, ...]]:
    """Each cell's middle, rounded to a hundredth of a cell, and then its flight."""
    x, y = (100 * cells.middles / side + 0.317).round().T.tolist()
    return list(zip(x, y, flights or [None] * len(x)))
