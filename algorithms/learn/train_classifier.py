from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class TrainClassifier(Algorithm):
    """Learns classes from labelled objects, and reports how well it does on objects that it has not seen.

    Validation holds out whole groups, or else whole blocks of ground. Rows with the same label_id stay
    together, because segments of one patch are too alike to test each other.
    """

    key = "trainclassifier"
    title = "Train classifier"
    section = GROUP
    keywords = "random forest, machine learning, cross-validation, accuracy"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *common.labelled_objects(),
            common.classifier(),
            *common.validation(),
            *common.tuning(),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.learning.training import Training, train_classifier
        from ...core.recipes.model import Model
        from ..shared.samples import read_labelled, read_tuning

        training = Training(job.choice("METHOD"), read_tuning(job), job.integer("FOLDS"))
        estimator, figures = train_classifier(read_labelled(job, training.folds), training, job.runner)
        job.outputs.model(Model("classes", estimator, training.method))
        job.outputs.report("classifier", figures)
