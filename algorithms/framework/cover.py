"""Writing the cover of each class in each plot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.classes import looks_bare, pick_classes
from ...core.errors import SwardMapError, listed
from ...core.estimation.cover import Cover
from . import styles
from .layers import Rows

if TYPE_CHECKING:
    from .job import Job


def read_not_vegetation(job: Job, classes: Sequence[str]) -> list[str]:
    named = pick_classes(job.text("NOT_VEGETATION"), classes, "NOT_VEGETATION")
    if not named and (bare := [name for name in classes if looks_bare(name)]):
        job.runner.warn(
            f"The share_ columns count {listed(bare)} as vegetation. Name it in NOT_VEGETATION if it is not."
        )
    return named


def write_cover(job: Job, output: str, plots: Rows, cover: Cover) -> None:
    if not cover.parts.any():
        raise SwardMapError(
            f"{plots.layer.label} and the classified area do not overlap. Check that they show the same field, "
            "and that each layer has the right CRS."
        )
    table = cover.table(read_not_vegetation(job, cover.classes))
    if empty := int((table["mapped"] == 0).sum()):
        job.runner.warn(f"{empty} of the {len(plots)} plots have no classified pixel, and get no figures.")
    columns = [name for name in table if name.startswith("share_")] or ["mapped"]
    shown = next((name for name in columns if "clover" in name.casefold()), columns[0])
    job.outputs.sink(output, styles.shares(job.outputs.column(output, shown), shown)).extend(plots, table)
