"""The training samples in a layer or table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.classes import read_classes, require_two_classes
from ...core.errors import SwardMapError, listed
from ...core.features.columns import likely_features
from ...core.learning.folds import choose_units
from ...core.learning.methods import Tuning
from ...core.learning.samples import Labelled, Samples
from ...core.recipes.model import was_measured
from ...core.table import Table
from ...core.values import Categories, NotNumbersError, numbers
from .layers import Rows

if TYPE_CHECKING:
    from .job import Job


def read_tuning(job: Job) -> Tuning:
    return Tuning(trees=job.integer("TREES"), seed=job.integer("SEED"))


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
    rows, classes = rows.take(usable), classes.take(usable)
    require_two_classes(classes.names, f"the rows of {layer.label} that have measurements")
    groups = Categories.of(rows.cells(group_column)) if group_column else None
    if job.given("GROUP_FIELD") and groups is not None and not groups.names:
        job.runner.warn(f"The group column “{group_column}” is empty, so it is not used.")
    patches = Categories.of(rows.cells("label_id")) if layer.find("label_id") else None
    units = choose_units(len(rows), folds, groups, patches, rows.positions if layer.has_geometry else None)
    samples = Samples(features[usable], classes.codes, len(classes.names), units.codes, np.ones(len(rows)))
    return Labelled(samples, list(table), classes.names, units)


def _read_features(job: Job, rows: Rows, reserved: list[str | None], classes: Categories) -> Table:
    layer = rows.layer
    chosen = [layer.column(name) for name in job.names("FEATURES", layer.columns)]
    if reserved[0] in chosen:
        raise SwardMapError(f"“{reserved[0]}” is what is to be predicted, so it cannot be a feature too.")
    if chosen:
        return rows.table(chosen)
    candidates = likely_features([name for name in layer.columns if name not in reserved], layer.has_geometry)
    table = rows.table([name for name in candidates if _holds_numbers(rows, name)])
    table = Table({name: column for name, column in table.items() if _is_telling(column, classes)})
    if not table:
        raise SwardMapError(f"{layer.label} has no measured columns. Run “Zonal statistics” first, or choose FEATURES.")
    job.runner.info(f"{len(table)} features: {listed(table, 60)}.")
    return table


def _holds_numbers(rows: Rows, column: str) -> bool:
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
