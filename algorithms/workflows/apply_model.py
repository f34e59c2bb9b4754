from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ...core.recipes.cells import CellRecipe
    from ...core.recipes.model import Model
    from ...core.recipes.recipe import Recipe
    from ...core.recipes.weeds import WeedRecipe
    from ...core.workflows.flights import Flight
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

        from ...core.recipes.cells import CellRecipe
        from ...core.recipes.model_file import load_model
        from ...core.recipes.weeds import WeedRecipe
        from .flights import read_flights

        model, (flight,) = load_model(job.path("MODEL")), read_flights(job)
        if model.recipe is None:
            raise SwardMapError(
                "This model was trained on a table, so it has no recipe for measuring an image. Use it with “Classify "
                "objects” or “Predict values”, or train one with a workflow such as “Map species”."
            )
        if job.given("CALIBRATION") and (model.task != "classes" or not job.given("PLOTS")):
            raise SwardMapError("A calibration needs a species model and PLOTS. Give both, or leave it out.")
        if model.task != "score":
            if job.given("ARTEFACTS"):
                raise SwardMapError(
                    "ARTEFACTS is for weed models. To leave ground out of another map, give the rest in MASK."
                )
            job.outputs.skip("OUTPUT_WEEDS", "Only a weed model gives a map of weediness.")
        if model.verdict:
            job.runner.info(model.verdict)
        for caution in model.cautions:
            job.runner.warn(f"From its training: {caution}")
        flight = replace(flight, name=job.text("FLIGHT") or flight.name)
        job.outputs.subtitle = flight.name
        if isinstance(model.recipe, WeedRecipe):
            _map_cells(job, model, model.recipe, flight)
        elif isinstance(model.recipe, CellRecipe):
            _map_paddocks(job, model, model.recipe, flight)
        else:
            _map_segments(job, model, model.recipe, flight)


def _map_segments(job: Job, model: Model, recipe: Recipe, flight: Flight) -> None:
    from ...core.recipes.scene import Scene
    from ..shared.cover import read_calibration
    from .mapping import Mapper

    checking, mapping = job.runner.split(1, 40)
    calibration = read_calibration(job, model.estimator.outputs, model.not_vegetation)
    scene, mapper = Scene.of(recipe, flight.mosaic, flight.height, job.runner), Mapper(job, [flight], checking)
    job.outputs.require_any()
    mapper.write(model, [scene], mapping, job.flag("WHOLE_MAP"), calibration)


def _map_paddocks(job: Job, model: Model, recipe: CellRecipe, flight: Flight) -> None:
    from ...core.recipes.cells import Pasture
    from .paddocks import PaddockMapper, read_zones

    checking, mapping = job.runner.split(1, 40)
    pasture = Pasture.of(recipe, flight.mosaic, flight.height, job.runner)
    zones = next((read_zones(job, "PLOTS", column, flight.mosaic.grid.crs) for column in model.kinds), None)
    mapper = PaddockMapper(job, [flight], "PLOTS", checking)
    job.outputs.require_any()
    mapper.write(model, [pasture], zones, mapping, job.flag("WHOLE_MAP"))


def _map_cells(job: Job, model: Model, recipe: WeedRecipe, flight: Flight) -> None:
    from ...core.recipes.scene import Scene
    from .weed_cells import CellMapper

    checking, mapping = job.runner.split(1, 40)
    scenes, has_plots = [Scene.of(recipe.image, flight.mosaic, flight.height, job.runner)], job.given("PLOTS")
    mapper = CellMapper(
        job,
        [flight],
        recipe,
        scenes,
        job.flag("WHOLE_MAP") or not has_plots,
        "" if has_plots else "OUTPUT_PLOTS",
        checking,
    )
    job.outputs.require_any()
    mapper.write(model, mapping)
