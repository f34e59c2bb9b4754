from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ..framework.job import Job


class LearnFromHarvest(Algorithm):
    """Learns the clover share, or that of any fraction, from weighed subplots alone, with no drawing.

    It finds what the plants of clover-rich subplots have in common, and maps it. It needs at least 15 subplots
    with a wide range of shares, and does better with 40. The report says when it is no better than their mean.
    """

    key = "learnfromharvest"
    title = "Learn from harvest"
    section = GROUP
    keywords = "clover, dry matter, weak labels, quadrats"

    def dialog(self) -> list[Any]:
        return [
            *dialogs.flights(),
            p.layer("PLOTS", "Weighed subplots", "The frames that were cut, with their weights joined on."),
            p.column("TARGET_FIELD", "Share column", "A share from 0 to 1, or a weight.", "PLOTS"),
            common.total_fields("PLOTS"),
            dialogs.sample_groups(),
            dialogs.flight_field(),
            common.folds(least=2),
            *common.band_meanings(),
            *dialogs.segment_sizes(),
            *dialogs.map_and_plots("Share map", "From 0 to 1, and nodata where there is no green plant."),
            common.model_output(),
            *common.report_outputs(),
            *common.value_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.workflows.flights import scenes_for_training
        from ...core.workflows.harvest import learn_from_harvest
        from .flights import read_flights
        from .mapping import Mapper, mapping_effort
        from .reading import read_observed, read_shares, read_sizes

        flights = read_flights(job)
        reading, checking, training, mapping = job.runner.split(
            0.2, 0.2, 10 * len(flights), mapping_effort(job, flights)
        )
        rows = job.layer("PLOTS").read(flights[0].mosaic.grid.crs)
        observed = read_observed(job, flights, rows, read_shares(job, rows), reading)
        scenes, mapper = scenes_for_training(flights, read_sizes(job), job.runner), Mapper(job, flights, checking)
        model, figures, held_out = learn_from_harvest(scenes, observed, job.integer("FOLDS"), training)
        job.outputs.model(model)
        figures |= mapper.write(
            model, scenes, mapping, whole_map=True, extra={"weighed": observed.values, "held_out": held_out}
        )
        job.outputs.report("harvest", figures)
