from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ..framework.job import Job


class ApplyModel(Algorithm):
    """Maps a new flight with a model from any of the workflows.

    Bands are matched by role, and the values and pixels are brought to those of the training flight.
    The column outside_training flags plots that are unlike anything the model has seen. A weed model
    without plots scores cells of its own size all over the mosaic.
    """

    key = "applymodel"
    title = "Apply model"
    section = GROUP
    keywords = "predict, batch, new flight, season"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Mosaic", "The new flight."),
            p.raster("HEIGHT", "Canopy height", "In metres, if the model was trained with one.", optional=True),
            p.model("MODEL", "Model", "From “Map species” or another workflow."),
            common.calibration(),
            p.layer("PLOTS", "Plots", "Only these are mapped, and each gets its figures.", optional=True),
            p.string(
                "FLIGHT",
                "Flight's name",
                "For the column flight, such as cut2 or 2024-06-11. Left empty, the layer's name.",
            ),
            p.flag("WHOLE_MAP", "Map outside the plots too", "It takes longer.", advanced=True),
            p.layer("MASK", "Field outline", "The mosaic outside it is left out.", optional=True, advanced=True),
            dialogs.zones(),
            *dialogs.artefacts(advanced=True),
            *common.band_meanings(),
            *dialogs.map_and_plots("Map", "The class or value of each pixel."),
            dialogs.weediness(),
        ]

    def work(self, job: Job) -> None:
        from dataclasses import replace

        from ...core.recipes.cells import CellRecipe, Pasture
        from ...core.recipes.model_file import load_model
        from ...core.recipes.scene import Scene
        from ...core.recipes.weeds import WeedRecipe
        from ..shared.cover import read_calibration
        from .mapping import Mapper
        from .paddocks import PaddockMapper, read_zones
        from .reading import read_flights
        from .weed_cells import CellMapper, skip_weediness

        checking, mapping = job.runner.split(1, 40)
        model, (flight,) = load_model(job.path("MODEL")), read_flights(job)
        if model.recipe is None:
            raise SwardMapError(
                "This model was trained on a table, so it has no recipe for measuring an image. Use it with “Classify "
                "objects” or “Predict values”, or train one with a workflow such as “Map species”."
            )
        if job.given("CALIBRATION") and (model.task != "classes" or not job.given("PLOTS")):
            raise SwardMapError("A calibration needs a species model and PLOTS. Give both, or leave it out.")
        if model.verdict:
            job.runner.info(model.verdict)
        for caution in model.cautions:
            job.runner.warn(f"From its training: {caution}")
        flight = replace(flight, name=job.text("FLIGHT") or flight.name)
        job.outputs.subtitle = flight.name
        if isinstance(model.recipe, WeedRecipe):
            job.outputs.require_any()
            scenes = [Scene.of(model.recipe.image, flight.mosaic, flight.height, job.runner)]
            whole_map, grid_output = (
                job.flag("WHOLE_MAP") or not job.given("PLOTS"),
                "" if job.given("PLOTS") else "OUTPUT_PLOTS",
            )
            CellMapper(job, [flight], model.recipe, scenes, whole_map, grid_output, checking).write(model, mapping)
            return
        if job.given("ARTEFACTS"):
            raise SwardMapError(
                "ARTEFACTS is for weed models. To leave ground out of another map, give the rest in MASK."
            )
        skip_weediness(job)
        if isinstance(model.recipe, CellRecipe):
            pasture = Pasture.of(model.recipe, flight.mosaic, flight.height, job.runner)
            zones = next((read_zones(job, "PLOTS", column, flight.mosaic.grid.crs) for column in model.kinds), None)
            paddocks = PaddockMapper(job, [flight], "PLOTS", checking)
            job.outputs.require_any()
            paddocks.write(model, [pasture], zones, mapping, job.flag("WHOLE_MAP"))
            return
        calibration = read_calibration(job, model.estimator.outputs, model.not_vegetation)
        scene = Scene.of(model.recipe, flight.mosaic, flight.height, job.runner)
        mapper = Mapper(job, [flight], checking)
        job.outputs.require_any()
        mapper.write(model, [scene], mapping, job.flag("WHOLE_MAP"), calibration)
