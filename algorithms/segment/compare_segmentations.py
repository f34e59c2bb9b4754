from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from ...core.errors import SwardMapError
from ...core.packages import FOR_TRAINING
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from ..workflows import dialogs
from . import GROUP

if TYPE_CHECKING:
    from ...core.recipes.recipe import Segmenting
    from ...core.runner import Runner
    from ...core.workflows.comparing import Weighed
    from ...core.workflows.flights import Flight
    from ..framework.job import Job


class CompareSegmentations(Algorithm):
    """Trains “Map species” on every combination of segmentation parameters, and sets the results side by side.

    It reports the accuracy, each class's F1, the number of samples under each labelling rule and, with weighed
    plots, how well cover follows dry matter. The best of many scores is a little too high, so confirm the choice
    on another flight.
    """

    key = "comparesegmentations"
    title = "Compare segmentations"
    section = GROUP
    keywords = "parameters, grid search, mean shift, tuning"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *dialogs.species_inputs(),
            p.string("SPATIAL_RADIUS", "Spatial radii (pixels)", "Such as 5, 10. Left empty, the recipe's."),
            p.string(
                "RANGE_RADIUS", "Range radii (band values)", "Such as 10, 30. Left empty, the recipe's and twice that."
            ),
            p.string(
                "MIN_SIZE",
                "Smallest segments (pixels)",
                "Such as 30, 120. Left empty, the recipe's and four times that.",
            ),
            p.column(
                "TARGET_FIELD", "Weighed share", "The plots' column with a share or a weight.", "PLOTS", optional=True
            ),
            common.total_fields("PLOTS"),
            p.string("TARGET_CLASS", "Weighed class", "The class that was weighed.", "clover", advanced=True),
            *common.report_outputs(),
        ]

    def work(self, job: Job) -> None:
        from ...core.recipes.scene import Choices
        from ...core.workflows.comparing import compare_segmentations
        from ..workflows.flights import read_flights
        from ..workflows.reading import read_teaching

        job.outputs.require_any()
        reading, weighing, comparing = job.runner.split(1, 1, 100)
        flights = read_flights(job)
        teaching, not_vegetation = read_teaching(job, flights, Choices(), reading)
        if teaching.training.folds < 2:
            raise SwardMapError("Comparing needs cross-validation. Set FOLDS to 2 or more.")
        usual = cast("Segmenting", teaching.scenes[0].recipe.segmenting)
        lists = (
            job.numbers("SPATIAL_RADIUS", int, 1, 100) or [usual.spatial_radius],
            job.numbers("RANGE_RADIUS", float, 1e-9, 1e9) or [usual.range_radius, 2 * usual.range_radius],
            job.numbers("MIN_SIZE", int, 1, 10_000) or [usual.min_size, 4 * usual.min_size],
        )
        plants = [name for name in teaching.patches.classes.names if name not in not_vegetation]
        weighed = self._weighed(job, flights, plants, weighing) if job.given("TARGET_FIELD") else None
        job.outputs.report("segmentations", compare_segmentations(teaching, lists, weighed, not_vegetation, comparing))

    def _weighed(self, job: Job, flights: list[Flight], plants: list[str], runner: Runner) -> Weighed:
        import numpy as np

        from ...core.classes import pick_classes
        from ...core.workflows.comparing import Weighed
        from ...core.workflows.flights import samples_on_flights
        from ..workflows.flights import named_flights
        from ..workflows.reading import read_shares

        target = pick_classes(job.text("TARGET_CLASS"), plants, "TARGET_CLASS")[0]
        rows = job.layer("PLOTS").read(flights[0].mosaic.grid.crs)
        shares, named = read_shares(job, rows), named_flights(job, rows, required=False)
        on_flight = samples_on_flights(rows.polygons, named, flights, rows.layer.label, runner)
        return Weighed(rows.polygons, shares, on_flight & np.isfinite(shares), target)
