from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class ExploreClasses(Algorithm):
    """Shows how the classes differ: box plots of each feature, and a principal component analysis.

    Run “Zonal statistics” on the training patches first. The features are standardised for the components.
    """

    key = "exploreclasses"
    title = "Explore classes"
    section = GROUP
    keywords = "pca, box plot, separability"

    def dialog(self) -> list[Any]:
        return [*common.labelled_objects()[:3], *common.report_outputs()]

    def work(self, job: Job) -> None:
        from ...core.learning.exploring import explore
        from ..shared.samples import read_labelled

        job.outputs.require_any()
        job.outputs.report("exploration", explore(read_labelled(job, folds=0)))
