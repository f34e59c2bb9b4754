"""Chips that show a tramline, a hedge or a tree: by a mask, or by a classifier that learns them from a few marks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import SwardMapError
from ...learning.estimator import Estimator
from ...learning.folds import choose_units
from ...learning.samples import Labelled, Samples
from ...learning.training import Training, train_classifier
from ...learning.tuning import Tuning
from ...recipes.model import was_measured
from ...recipes.scene import Scene
from ...runner import Runner
from ...table import Table
from ...values import Categories
from ...zones.chips import CHIPS_ACROSS, cut_chips
from ...zones.overlaps import overlaps
from ...zones.polygons import Polygons
from ...zones.rasterising import PolygonZones, masked, without
from ...zones.summary import measure_zones

KINDS = ("clean", "artefact")
FEWEST_MARKS = 3
# A chip with less of the mask than this only loses those pixels.
TOUCHED = 0.02


@dataclass(frozen=True)
class Marks:
    polygons: Polygons
    is_artefact: np.ndarray
    are_points: bool
    # Which marks lie on which flight, as (flight, mark).
    on_flight: np.ndarray


@dataclass(frozen=True)
class Screen:
    """What is known of artefacts."""

    mask: Polygons | None
    classifier: Estimator | None

    def __bool__(self) -> bool:
        return self.mask is not None or self.classifier is not None

    def divide(self, scene: Scene, cells: Polygons, cell_side: float, runner: Runner) -> tuple[Scene, Scene | None]:
        """The scene without artefacts, and the scene of the cells' artefact chips alone, if there are any."""
        if not self:
            return scene, None
        cutting, overlapping, classifying = runner.split(1, 1, 20 * (self.classifier is not None))
        squares = cut_chips(cells.to_crs(scene.spectral.grid.crs), cell_side, cutting).squares
        spoilt, hidden = np.zeros(len(squares), bool), []
        if self.mask is not None:
            shared, hidden = overlaps(squares, self.mask, overlapping), [self.mask.to_crs(squares.crs)]
            spoilt |= np.bincount(shared.first, shared.area, len(squares)) > TOUCHED * squares.areas
        if self.classifier is not None and len(squares):
            zones = PolygonZones(squares, scene.spectral.grid)
            spoilt |= measure_zones(zones, scene.measures(), classifying, partial(_judge, self.classifier))["spoilt"]
        squares = squares.take(np.flatnonzero(spoilt))
        clean = replace(scene, spectral=without(scene.spectral, Polygons.joined([squares, *hidden])))
        if not PolygonZones(squares, scene.spectral.grid).any_on_image:
            return clean, None
        return clean, replace(scene, spectral=masked(scene.spectral, squares))


def _judge(classifier: Estimator, table: Table) -> Table:
    features = table.matrix(classifier.features)
    return Table({"spoilt": was_measured(features, classifier.features) & (classifier.predict(features)[:, 1] > 0.5)})


def learn_artefacts(
    scenes: Sequence[Scene], marks: Marks, cell_side: float, runner: Runner
) -> tuple[Estimator, dict[str, Any]]:
    """A point marks the chip-sized square around it, and a polygon all the chips that it is cut into."""
    *measuring, learning = runner.split(*[3] * len(scenes), 1)
    if marks.are_points:
        squares, owners = marks.polygons.squares_around(cell_side / CHIPS_ACROSS), np.arange(len(marks.polygons))
    else:
        chips = cut_chips(marks.polygons, cell_side, learning.split(0, 1)[0])
        squares, owners = chips.squares, chips.cells
    rows = [np.flatnonzero(on_it[owners]) for on_it in marks.on_flight]
    table = Table.stacked(
        measure_zones(PolygonZones(squares.take(own), scene.spectral.grid), scene.measures(), step)
        for scene, own, step in zip(scenes, rows, measuring)
    )
    features, owners = table.matrix(list(table)), owners[np.concatenate(rows)]
    seen = was_measured(features, list(table))
    features, owners = features[seen], owners[seen]
    kinds = marks.is_artefact[owners].astype(np.int64)
    clean, spoilt = np.bincount(kinds, minlength=2)
    if min(clean, spoilt) < FEWEST_MARKS:
        raise SwardMapError(
            f"The marks give {clean} clean chips and {spoilt} with an artefact. Mark at least {FEWEST_MARKS} of each "
            "on "
            "the mosaics, better 20, and call the clean ones “clean”."
        )
    units = choose_units(len(owners), 5, None, Categories.of(owners), marks.polygons.middles[owners])
    labelled = Labelled(Samples(features, kinds, 2, units.codes, np.ones(len(kinds))), list(table), list(KINDS), units)
    estimator, figures = train_classifier(labelled, Training("linear", Tuning(), 5), learning)
    return estimator, {name: figures[name] for name in ("samples", "overall_accuracy", "kappa", "f1")}
