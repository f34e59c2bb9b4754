"""The samples of a measured value in a layer or table."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...core.errors import SwardMapError, listed
from ...core.features.columns import likely_features
from ...core.learning.folds import choose_units
from ...core.learning.samples import Labelled, Samples
from ...core.recipes.kinds import Kinds, indicators, kinds_in
from ...core.table import Table
from ...core.values import Categories, refuse_missing_codes
from ..framework.layers import Rows
from .samples import holds_numbers

if TYPE_CHECKING:
    from ..framework.job import Job

_HEIGHT = re.compile(r"height|(?<![a-z])(chm|hag|csh)(?![a-z])", re.IGNORECASE)
# What is weighed along with the target, and would give it away.
_WEIGHED = re.compile(
    r"biomass|weight|yield|(?<![a-z])(agb|dm|dmy|dw|fw|fresh|dry|wet|grams|kg|g)(?![a-z])|clover_share", re.IGNORECASE
)


class Measured(NamedTuple):
    labelled: Labelled
    height: str | None
    kinds: Kinds
    # The samples' own values, for the report.
    figures: dict[str, Any]


def read_measured(job: Job, folds: int) -> Measured:
    """From INPUT, TARGET_FIELD, FEATURES, HEIGHT_FIELD and GROUP_FIELD."""
    layer = job.layer("INPUT")
    rows, target = layer.read(), layer.column(job.text("TARGET_FIELD"))
    group = layer.column(job.text("GROUP_FIELD")) if job.given("GROUP_FIELD") else layer.find("group")
    names = _feature_columns(job, rows, target, group)
    numeric = [name for name in names if holds_numbers(rows, name)]
    values, table = rows.numbers(target), rows.table(numeric)
    for name, column in {target: values, **table}.items():
        refuse_missing_codes(name, column)
    usable = np.flatnonzero(np.isfinite(values + sum(table.values())))
    if skipped := len(rows) - len(usable):
        job.runner.warn(f"{skipped} of the {len(rows)} rows lack the value or a feature, and are skipped.")
    if not len(usable):
        raise SwardMapError(f"No row of {layer.label} has “{target}” and all of {listed(numeric)}. Choose FEATURES.")
    rows, table = rows.take(usable), table.take(usable)
    categories = {name: Categories.of(rows.cells(name)) for name in names if name not in numeric}
    kinds, groups = kinds_in(categories), Categories.of(rows.cells(group)) if group else None
    every = table | indicators(kinds, categories)[0]
    units = choose_units(len(rows), folds, groups, None, rows.positions if layer.has_geometry else None)
    samples = Samples(every.matrix(list(every)), values[usable], 0, units.codes, np.ones(len(rows)))
    shown = {**categories, **({group: groups} if group and groups else {})}
    figures = {"features": dict(table), "categories": {name: column.cells for name, column in shown.items()}}
    return Measured(Labelled(samples, list(every), [], units), _height_column(job, rows, table), kinds, figures)


def _feature_columns(job: Job, rows: Rows, target: str, group: str | None) -> list[str]:
    layer = rows.layer
    names = [layer.column(name) for name in job.names("FEATURES", layer.columns)]
    if not names:
        others = [name for name in layer.columns if name not in (target, group) and not _WEIGHED.search(name)]
        likely = likely_features(others, layer.has_geometry)
        names = [name for name in others if (name in likely or _HEIGHT.search(name)) and holds_numbers(rows, name)]
        names = [name for name in names if _is_usable(rows.numbers(name), rows.numbers(target))]
    if job.given("HEIGHT_FIELD"):
        names = list(dict.fromkeys([*names, layer.column(job.text("HEIGHT_FIELD"))]))
    if not names or target in names:
        raise SwardMapError(f"Choose in FEATURES the columns that “{target}” is to be predicted from, and not itself.")
    job.runner.info(f"{len(names)} features: {listed(names, 60)}.")
    return names


def _is_usable(values: np.ndarray, target: np.ndarray) -> bool:
    """Mostly filled, not constant, and not the target again in another unit."""
    known = np.isfinite(values + target)
    if 2 * known.sum() <= np.isfinite(target).sum() or not np.ptp(values[known]):
        return False
    return not np.ptp(target[known]) or abs(np.corrcoef(values[known], target[known])[0, 1]) < 0.99999


def _height_column(job: Job, rows: Rows, table: Table) -> str | None:
    if job.given("HEIGHT_FIELD"):
        name = rows.layer.column(job.text("HEIGHT_FIELD"))
        if name not in table:
            raise SwardMapError(f"The height column “{name}” does not hold numbers.")
        return name
    found = sorted((name for name in table if _HEIGHT.search(name)), key=lambda name: "mean" not in name.casefold())
    job.runner.info(f"The height is “{found[0]}”." if found else "No column is named like a height.")
    return next(iter(found), None)
