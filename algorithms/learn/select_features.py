from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class SelectFeatures(Algorithm):
    """Drops the least important features round by round, and trains on the number that does best.

    The report has the accuracy curve and the ranking. Methods without importances of their own are ranked by
    shuffling each feature. The selection is repeated inside every fold, so the accuracy is not flattered by it.
    """

    key = "selectfeatures"
    title = "Select features"
    section = GROUP
    keywords = "rfe, recursive feature elimination, ranking"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *common.labelled_objects(),
            common.classifier(),
            *common.validation(),
            *common.test_samples(),
            *common.tuning(),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.learning.elimination import select_features
        from ...core.learning.training import Training
        from ...core.recipes.model import Model
        from ..shared.samples import read_labelled, read_tuning

        training = Training(job.choice("METHOD"), read_tuning(job), job.integer("FOLDS"))
        estimator, figures = select_features(read_labelled(job, training.folds), training, job.runner)
        job.runner.info(f"Selected: {', '.join(estimator.features)}.")
        job.outputs.model(Model("classes", estimator, training.method))
        job.outputs.report("selection", figures)
