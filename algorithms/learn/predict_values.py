from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class PredictValues(Algorithm):
    """Gives each row a value with its 90 % prediction interval, from a calibration or a trained regressor.

    The column outside_training is 1 where a row lies outside what the model was fitted on.
    """

    key = "predictvalues"
    title = "Predict values"
    section = GROUP
    keywords = "apply, calibration, regression, dry matter"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Plots or table", "With the columns that the model was fitted on.", p.ANY_TABLE),
            p.model("MODEL", "Model", "From “Calibrate dry matter” or “Train regressor”."),
            p.layer_output(
                "OUTPUT", "Predictions", "With prediction, lower, upper and outside_training.", polygons=False
            ),
        ]

    def work(self, job: Job) -> None:
        from ...core.recipes.model_file import load_model
        from ..shared.predictions import write_predictions

        write_predictions(job, "OUTPUT", job.layer("INPUT"), load_model(job.path("MODEL")))
