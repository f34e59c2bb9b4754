from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job

BATCH = 4096


class Classify(Algorithm):
    """Gives each object a class with a trained model.

    The objects need the columns that the model was trained on. One with no valid pixel gets no class.
    The confidence is the model's probability for the class: in a forest, the share of its trees.
    """

    key = "classify"
    title = "Classify objects"
    section = GROUP
    keywords = "predict, apply, species, map"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Objects", "A layer or table, measured as the training objects were.", p.ANY_TABLE),
            p.model("MODEL", "Model", "From “Train classifier”."),
            p.layer_output("OUTPUT", "Classified objects", "With class and confidence.", polygons=False),
        ]

    def work(self, job: Job) -> None:
        from ...core.recipes.model import classify_table
        from ...core.recipes.model_file import load_model

        layer, estimator = job.layer("INPUT"), load_model(job.path("MODEL")).for_task("classes")
        layer.require(estimator.features, "The model", "Measure the objects as the training objects were measured.")
        sink = job.outputs.sink("OUTPUT", styles.categories("class", estimator.outputs) if layer.has_polygons else None)
        # Other threads predict while this one reads and writes.
        batches = ((rows, rows.table(estimator.features)) for rows, _ in layer.batches(job.runner, size=BATCH))
        count, size = max(layer.source.featureCount(), 0) // BATCH + 1, BATCH * (1000 + 50 * len(layer.columns))
        for rows, table in job.runner.map(
            lambda part: (part[0], classify_table(estimator, part[1])), batches, count, size
        ):
            sink.extend(rows, table)
