from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class LabelObjects(Algorithm):
    """Gives segments the class of the training patches that cover them.

    It adds label, label_id (the patch's number) and group, which “Train classifier” uses to keep
    neighbours in one fold. The segments of a patch all get the same group.
    """

    key = "labelobjects"
    title = "Label objects"
    section = GROUP
    keywords = "training, samples, join, ground truth"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Objects", "Segments, usually with their measurements."),
            *common.patches(),
            common.label_rule(),
            p.layer("PLOTS", "Plots", "Each patch takes the group of its plot.", optional=True),
            common.group_field(),
            p.flag("KEEP_UNLABELLED", "Keep unlabelled objects", "They get an empty label.", True, advanced=True),
            p.layer_output("OUTPUT", "Labelled objects", "The objects, with label, label_id and group."),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.table import Table
        from ...core.values import Categories
        from ...core.zones.labelling import choose_patches
        from ...core.zones.overlaps import overlaps
        from ..shared.patches import read_patches

        objects, rule, group = job.layer("INPUT"), job.choice("RULE"), job.text("GROUP_FIELD")
        patches = read_patches(job, objects.crs, objects)
        sink = job.outputs.sink("OUTPUT", styles.categories("label", patches.classes.names))
        labels, any_overlap = Counter[str](), False
        for rows, step in objects.batches(job.runner):
            shared = overlaps(rows.polygons, patches.polygons, step)
            any_overlap |= len(shared.area) > 0
            chosen, _ = choose_patches(shared, rows.polygons.areas, patches, rule)
            if patches.groups is not None:
                groups = patches.groups.cells[chosen]
            else:
                groups = Categories.of(rows.cells(group) if group else [None] * len(rows)).cells
            columns = {"label": patches.classes.cells[chosen], "label_id": chosen + 1, "group": groups}
            table = Table({name: np.ma.masked_where(chosen < 0, column) for name, column in columns.items()})
            labels.update(columns["label"][chosen >= 0])
            kept = np.flatnonzero((chosen >= 0) | job.flag("KEEP_UNLABELLED"))
            sink.extend(rows.take(kept), table.take(kept))
        if not labels:
            raise patches.nothing_labelled(rule, any_overlap, objects.label)
        job.runner.info("Labelled: " + ", ".join(f"{labels[name]} as “{name}”" for name in patches.classes.names) + ".")
        for name in patches.classes.names:
            if not labels[name]:
                job.runner.warn(f"No object got the class “{name}”, so a model will not know it.")
