"""The training samples in a layer or table."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.classes import read_classes, require_two_classes
from ...core.errors import SwardMapError, listed
from ...core.features.columns import likely_features
from ...core.learning.folds import choose_units
from ...core.learning.samples import Labelled, Samples
from ...core.learning.tuning import Tuning
from ...core.recipes.model import was_measured
from ...core.table import Table
from ...core.values import Categories, NotNumbersError, name_key, numbers
from ...core.zones.overlaps import overlaps
from ...core.zones.rasterising import no_overlap
from ..framework.layers import Layer, Rows

if TYPE_CHECKING:
    from ..framework.job import Job


def read_tuning(job: Job) -> Tuning:
    return Tuning(trees=job.integer("TREES"), seed=job.integer("SEED"), search=job.given("TUNE") and job.flag("TUNE"))


def read_labelled(job: Job, folds: int) -> Labelled:
    """From INPUT, CLASS_FIELD, FEATURES and GROUP_FIELD."""
    layer = job.layer("INPUT")
    class_column = layer.column(job.text("CLASS_FIELD"))
    group_column = layer.column(job.text("GROUP_FIELD")) if job.given("GROUP_FIELD") else layer.find("group")
    rows = layer.read(where=class_column)
    classes = read_classes(rows.cells(class_column), class_column, job.runner)
    require_two_classes(classes.names, f"the column “{class_column}” of {layer.label}")
    table = _read_features(job, rows, [class_column, group_column], classes)
    features = table.matrix(list(table))
    usable = np.flatnonzero((classes.codes >= 0) & was_measured(features, list(table)))
    if (skipped := layer.source.featureCount() - len(usable)) > 0:
        job.runner.info(f"{skipped} rows have no class or no measurement, and are skipped.")
    test = _read_test(job, layer, list(table), class_column) if job.given("TEST") else None
    if test is not None:
        usable = usable[[rows.features[row].id() not in test.objects for row in usable.tolist()]]
    rows, classes = rows.take(usable), classes.take(usable)
    require_two_classes(classes.names, f"the rows of {layer.label} that have measurements")
    groups = Categories.of(rows.cells(group_column)) if group_column else None
    if job.given("GROUP_FIELD") and groups is not None and not groups.names:
        job.runner.warn(f"The group column “{group_column}” is empty, so it is not used.")
    patches = Categories.of(rows.cells("label_id")) if layer.find("label_id") else None
    is_split = job.given("VALIDATION") and job.choice("VALIDATION") == "split" and test is None
    by_place = layer.has_geometry and not is_split
    units = choose_units(len(rows), folds, None if is_split else groups, patches, rows.positions if by_place else None)
    samples = Samples(features[usable], classes.codes, len(classes.names), units.codes, np.ones(len(rows)))
    labelled = Labelled(samples, list(table), classes.names, units)
    if test is not None:
        return _with_test(labelled, test, job)
    return labelled.split(job.integer("SEED")) if is_split else labelled


class _Test(NamedTuple):
    features: np.ndarray
    classes: Categories
    # The ids of the objects that the test samples lie in, which must not be trained on.
    objects: set[int]


def _read_test(job: Job, objects: Layer, features: list[str], class_column: str) -> _Test:
    """A table with the features, or else points, which take those of the objects that they lie in."""
    layer = job.layer("TEST")
    column = job.text("TEST_CLASS_FIELD") or layer.find(class_column) or "class"
    rows = layer.read(objects.crs)
    classes = read_classes(rows.cells(column), column, job.runner)
    if all(map(layer.find, features)) or not (layer.has_points and objects.has_polygons):
        layer.require(features, "Testing", "Measure the test samples as the training objects were measured.")
        return _Test(rows.table(features).matrix(features), classes, set())
    every = objects.read()
    shared = overlaps(rows.polygons, every.polygons, job.runner.split(0, 1)[0])
    if not len(shared.first):
        raise no_overlap(layer.label, objects.label)
    points, firsts = np.unique(shared.first, return_index=True)
    under = every.take(shared.second[firsts])
    return _Test(
        under.table(features).matrix(features), classes.take(points), {feature.id() for feature in under.features}
    )


def _with_test(labelled: Labelled, test: _Test, job: Job) -> Labelled:
    known = {name_key(name): code for code, name in enumerate(labelled.classes)}
    if unknown := [name for name in test.classes.names if name_key(name) not in known]:
        raise SwardMapError(
            f"TEST has the classes {listed(unknown)}, and training has only {listed(labelled.classes)}."
        )
    codes = np.array([*(known[name_key(name)] for name in test.classes.names), -1])[test.classes.codes]
    rows = np.flatnonzero((codes >= 0) & was_measured(test.features, labelled.features))
    if not len(rows):
        raise SwardMapError("No row of TEST has both a class and measurements.")
    job.runner.info(f"Testing on {len(rows)} independent samples.")
    return replace(labelled, test=Samples(test.features[rows], codes[rows], len(known), rows, np.ones(len(rows))))


def _read_features(job: Job, rows: Rows, reserved: list[str | None], classes: Categories) -> Table:
    layer = rows.layer
    chosen = [layer.column(name) for name in job.names("FEATURES", layer.columns)]
    if reserved[0] in chosen:
        raise SwardMapError(f"“{reserved[0]}” is what is to be predicted, so it cannot be a feature too.")
    if chosen:
        return rows.table(chosen)
    candidates = likely_features([name for name in layer.columns if name not in reserved], layer.has_geometry)
    table = rows.table([name for name in candidates if holds_numbers(rows, name)])
    table = Table({name: column for name, column in table.items() if _is_telling(column, classes)})
    if not table:
        raise SwardMapError(f"{layer.label} has no measured columns. Run “Zonal statistics” first, or choose FEATURES.")
    job.runner.info(f"{len(table)} features: {listed(table, 60)}.")
    return table


def holds_numbers(rows: Rows, column: str) -> bool:
    """Mostly, so that a slip in one cell is reported and does not drop the column."""
    if rows.layer.source.fields().field(column).isNumeric():
        return True
    cells = [cell for cell in rows.take(np.arange(min(len(rows), 200))).cells(column) if cell]
    return 2 * sum(map(_is_number, cells)) > len(cells)


def _is_number(cell: object) -> bool:
    try:
        numbers([cell], "")
    except SwardMapError as error:
        return not isinstance(error, NotNumbersError)
    return True


def _is_telling(column: np.ndarray, classes: Categories) -> bool:
    """Not empty, and not the class again under whole-number codes."""
    if np.isnan(column).all():
        return False
    values, count = np.unique(column), len(classes.names)
    is_code = len(values) == count and (values == np.round(values)).all()
    return not (is_code and len(set(zip(column.tolist(), classes.codes.tolist()))) == count)
