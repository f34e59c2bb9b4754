from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ..framework.job import Job


class MapSpecies(Algorithm):
    """From a mosaic and drawn patches to a species map, the share of each species in each plot, and a model.

    Draw patches of each species and of bare soil all over the field: twenty or more of each, with mixed swards
    among them. The report says how well the model does on ground that it has not seen, and where more patches
    would help. Train on two or more flights to learn how well it carries over, then use “Apply model” on the rest.
    """

    key = "mapspecies"
    title = "Map species"
    section = GROUP
    keywords = "clover, grass, classification, train, cover"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            *dialogs.species_inputs(),
            *dialogs.segment_sizes(),
            *dialogs.map_and_plots("Species map", "The class of each pixel. With several flights, of the last."),
            common.model_output(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.workflows.species import train_species
        from .flights import read_flights
        from .mapping import Mapper, mapping_effort
        from .reading import read_sizes, read_teaching

        flights = read_flights(job)
        reading, checking, training, mapping = job.runner.split(
            0.2, 0.2, 10 * len(flights), mapping_effort(job, flights)
        )
        teaching, not_vegetation = read_teaching(job, flights, read_sizes(job), reading)
        mapper = Mapper(job, flights, checking)
        model, figures = train_species(teaching, not_vegetation, training)
        job.outputs.model(model)
        job.outputs.report("species", figures | mapper.write(model, teaching.scenes, mapping))
