"""Adding a model's values to a layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.recipes.model import Model, predict_table
from ...core.values import Categories
from ..framework import styles
from ..framework.layers import Layer

if TYPE_CHECKING:
    from ..framework.job import Job


def write_predictions(job: Job, output: str, layer: Layer, model: Model) -> None:
    estimator = model.for_task("value")
    layer.require(
        [*model.numeric_features, *model.kinds], "The model", "Measure these rows as the training rows were measured."
    )
    sink, outside, highest = job.outputs.sink(output), 0, 0.0
    for rows, step in layer.batches(job.runner):
        categories = {name: Categories.of(rows.cells(name)) for name in model.kinds}
        table = predict_table(estimator, rows.table(model.numeric_features), step, model.kinds, categories)
        if layer.find("outside_training"):
            # The map that these rows come from may have flagged them already.
            table = table | {"outside_training": table["outside_training"] | (rows.numbers("outside_training") == 1)}
        outside += int(np.ma.filled(table["outside_training"], False).sum())
        highest = max(highest, np.nan_to_num(table["prediction"]).max())
        sink.extend(rows, table)
    if outside:
        job.runner.warn(f"{outside} rows lie outside what the model was fitted on: see outside_training.")
    if layer.has_polygons:
        job.outputs.style(
            output, styles.shares("prediction", "Share") if highest <= 1 else styles.amounts("prediction", highest)
        )
