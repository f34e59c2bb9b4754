"""Writing the cover of each class in each plot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.classes import looks_bare, pick_classes
from ...core.errors import SwardMapError, listed
from ...core.estimation.cover import WELL_MAPPED, Cover
from ...core.learning.estimator import Estimator
from ...core.recipes.model import predict_table
from ...core.recipes.model_file import load_model
from ...core.runner import Runner
from ...core.short_names import short_name
from ...core.table import Table
from ...core.zones.rasterising import no_overlap
from ..framework import styles
from ..framework.layers import Layer

if TYPE_CHECKING:
    from ..framework.job import Job

CLOVER_TARGET = (0.3, 0.5)
MOST_LABELS = 500


def read_not_vegetation(job: Job, classes: Sequence[str], otherwise: Sequence[str] = ()) -> list[str]:
    named = pick_classes(job.text("NOT_VEGETATION"), classes, "NOT_VEGETATION") or list(otherwise)
    if named:
        job.runner.info(f"Not vegetation: {listed(named)}.")
    elif bare := [name for name in classes if looks_bare(name)]:
        job.runner.warn(
            f"The share_ columns count {listed(bare)} as vegetation. Name it in NOT_VEGETATION if it is not."
        )
    return named


def read_calibration(job: Job, classes: Sequence[str], not_vegetation: Sequence[str]) -> Estimator | None:
    """A calibration of one of the columns that these classes give."""
    if not job.given("CALIBRATION"):
        return None
    estimator = load_model(job.path("CALIBRATION")).for_task("value")
    columns = list(Cover(classes, np.zeros((0, len(classes))), np.zeros(0)).table(not_vegetation))
    by_key = {short_name(column).casefold(): column for column in columns} | {
        column.casefold(): column for column in columns
    }
    if missing := [name for name in estimator.features if name.casefold() not in by_key]:
        raise SwardMapError(
            f"The calibration needs {listed(missing)}, and this map gives {listed(columns, 30)}. Calibrate on the "
            "plots of a map with these classes."
        )
    return replace(estimator, features=[by_key[name.casefold()] for name in estimator.features])


def calibrated(table: Table, calibration: Estimator | None, runner: Runner) -> Table:
    """A plot is outside training when it is so for the species model or for the calibration."""
    if calibration is None:
        return table
    predicted = predict_table(calibration, table, runner.split(1, 0)[1])
    flags = [part["outside_training"] for part in (table, predicted) if "outside_training" in part]
    return table | predicted | {"outside_training": np.ma.stack(flags).max(axis=0)}


def plot_style(job: Job, output: str, table: Table, calibration: Estimator | None) -> styles.Style:
    """The target is one of dry matter, and cover looks higher, so only a calibrated share is set against it."""
    shares = [name for name in table if name.startswith("share_")] or ["mapped"]
    shown = "prediction" if "prediction" in table else next((name for name in shares if _is_clover(name)), shares[0])
    value, of_flight, rows = job.outputs.column(output, shown), "", table.rows
    if "flight" in table and len(set(table["flight"])) > 1:
        # The flights' rows lie on top of each other, so only those of the mapped one are drawn.
        last = table["flight"][-1]
        value, of_flight = styles.only_where(value, "flight", last), f" in {last}"
    if shown != "prediction":
        return styles.shares(value, f"Cover of {shown.removeprefix('share_')}{of_flight}", rows <= MOST_LABELS)
    if (highest := np.nan_to_num(table["prediction"]).max()) > 1:
        return styles.amounts(value, highest)
    if calibration is not None and all(map(_is_clover, calibration.features)):
        return styles.against_target(value, *CLOVER_TARGET, rows <= MOST_LABELS)
    return styles.shares(value, f"Share{of_flight}", rows <= MOST_LABELS)


def _is_clover(column: str) -> bool:
    return bool(re.search(r"clover|legume|klee|klaver|tr[eè]fle|trifolium", column, re.IGNORECASE))


def warn_of_empty_plots(job: Job, plots: Layer, mapped: np.ndarray) -> None:
    if not mapped.any():
        raise no_overlap(plots.label, "the mapped area")
    if empty := int((mapped == 0).sum()):
        job.runner.warn(f"{empty} of the {len(mapped)} plots have no classified pixel, and get no figures.")
    if partial := int(((mapped > 0) & (mapped < WELL_MAPPED)).sum()):
        job.runner.warn(f"{partial} of the {len(mapped)} plots are only partly mapped: see the column mapped.")
