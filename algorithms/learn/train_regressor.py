from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class TrainRegressor(Algorithm):
    """Learns a value, such as biomass, from the numeric and categorical columns of any layer or table.

    The report sets its accuracy on held-out groups beside that of height alone. Its predictions carry an interval
    from those held-out errors.
    """

    key = "trainregressor"
    title = "Train regressor"
    section = GROUP
    keywords = "biomass, regression, svr, neural network, allometry"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Samples", "A layer or table with the measured value and its predictors.", p.ANY_TABLE),
            p.column("TARGET_FIELD", "Value column", "Rows without a value are skipped.", "INPUT"),
            p.columns(
                "FEATURES",
                "Features",
                "Text columns are categories. Left empty, the measured numeric columns.",
                "INPUT",
            ),
            p.column(
                "HEIGHT_FIELD",
                "Height column",
                "For the linear models. Left empty, it is found by its name.",
                "INPUT",
                optional=True,
            ),
            p.column(
                "GROUP_FIELD",
                "Group column",
                "Its groups are held out whole: site, paddock or date.",
                "INPUT",
                optional=True,
            ),
            common.regressor(),
            common.folds(least=2),
            common.seed(),
            common.model_output(),
            *common.report_outputs(),
            *common.value_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.learning.regressors.training import train_regressor
        from ...core.learning.training import Training
        from ...core.learning.tuning import Tuning
        from ...core.recipes.model import Model
        from ..shared.value_samples import read_measured

        training = Training(job.choice("METHOD"), Tuning(seed=job.integer("SEED")), job.integer("FOLDS"))
        measured, target = read_measured(job, training.folds), job.text("TARGET_FIELD")
        estimator, figures = train_regressor(measured.labelled, measured.height, training, job.runner)
        job.outputs.model(Model("value", estimator, training.method, target=target, kinds=measured.kinds))
        job.outputs.report("regressor", {**figures, **measured.figures, "target": target, "unit": ""})
