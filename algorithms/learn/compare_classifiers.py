from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ...core.learning.classifiers import CLASSIFIERS
from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


FAMILIES = ("spectral", "index", "height", "geometry", "texture", "context")


class CompareClassifiers(Algorithm):
    """Scores several methods on the same folds or test samples, and adds the families of features one at a time.

    The families are known by the columns' names: spectral, index, height, geometry, texture and context. A column
    with another name counts as spectral.
    """

    key = "compareclassifiers"
    title = "Compare classifiers"
    section = GROUP
    keywords = "svm, knn, bayes, decision tree, random forest, benchmark"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *common.labelled_objects(),
            p.choices(
                "METHOD", "Methods", "By default the wetland study's five.", list(CLASSIFIERS), list(CLASSIFIERS)[:5]
            ),
            *common.validation(),
            *common.test_samples(),
            *common.tuning(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.columns import feature_family
        from ...core.learning.comparing import compare_classifiers
        from ...core.learning.training import Training
        from ..shared.samples import read_labelled, read_tuning

        training = Training("", read_tuning(job), job.integer("FOLDS"))
        labelled = read_labelled(job, training.folds)
        if training.folds < 2 and labelled.test is None:
            raise SwardMapError("Comparing needs validation. Set FOLDS to 2 or more, or give TEST.")
        members = {
            family: [name for name in labelled.features if feature_family(name) == family] for family in FAMILIES
        }
        families = {family: names for family, names in members.items() if names}
        job.outputs.report(
            "classifiers", compare_classifiers(labelled, job.choices("METHOD"), families, training, job.runner)
        )
