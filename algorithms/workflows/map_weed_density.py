from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.packages import FOR_TRAINING, require_network
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, dialogs

if TYPE_CHECKING:
    from ..framework.job import Job


class MapWeedDensity(Algorithm):
    """From grid cells that were scored on foot to a weed density map of the whole field, and a model for the next.

    Each field is left out in turn, so the report says how the model does in a field that it has not seen. Cells without
    a score are predicted too. Use “Apply model” on other fields, and “Spray zones” on the cells.
    """

    key = "mapweeddensity"
    title = "Map weed density"
    section = GROUP
    keywords = "black-grass, weeds, ordinal, score, cnn, googlenet, spraying"
    needs = FOR_TRAINING

    def dialog(self) -> list[Any]:
        return [
            p.rasters("INPUT", "Mosaics", "One for each field, or one that holds them all."),
            p.layer("PLOTS", "Scored cells", "Polygons of about one size."),
            p.column("TARGET_FIELD", "Score column", "Numbers that rise with the weeds, or names.", "PLOTS"),
            common.score_order(),
            p.column(
                "GROUP_FIELD",
                "Column with the crop field's name",
                "Its fields are held out whole. Left empty, a column called “field”, else the mosaics, else blocks of "
                "ground.",
                "PLOTS",
                optional=True,
            ),
            p.choice(
                "METHOD",
                "Method",
                "“segments” does best on new fields. “googlenet” is the black-grass study's network: it needs PyTorch, "
                "and without a GPU it takes minutes to hours for each field.",
                ["segments", "googlenet"],
            ),
            *dialogs.artefacts(),
            p.layer(
                "MARKS",
                "Marked chips",
                "Points or polygons on some 20 clean places and 20 artefacts. The model learns to leave out such "
                "chips.",
                p.POLYGONS + p.POINTS,
                optional=True,
                advanced=True,
            ),
            p.column(
                "MARK_FIELD",
                "Marks' column",
                "It says “clean”, or names the artefact.",
                "MARKS",
                "class",
                advanced=True,
            ),
            p.flag(
                "CROSS_TEST", "Cross-test clean and artefact chips", "With artefacts. It doubles the time.", True, True
            ),
            p.layer("MASK", "Field outlines", "The mosaics outside them are left out.", optional=True, advanced=True),
            p.choice(
                "VALIDATION",
                "Validation",
                "“fields” leaves out each in turn. “random” holds out 10 % of the cells as the study does, which "
                "flatters.",
                ["fields", "random"],
                advanced=True,
            ),
            p.integer(
                "FOLDS", "Most folds", "With more fields than this, several are left out together.", 100, 2, 500, True
            ),
            p.flag("BALANCE", "Balance the scores", "Rare scores then weigh as much as common ones.", advanced=True),
            p.column(
                "SUMMARY_FIELD", "Also report by", "A column such as the year.", "PLOTS", optional=True, advanced=True
            ),
            p.layer(
                "EARLIER", "An earlier run's plots", "To test whether this run differs.", optional=True, advanced=True
            ),
            p.string(
                "CHIP_BANDS",
                "Bands of the chips",
                "For googlenet: roles or indices, such as nir, red, NDRE. Left empty, GNDVI, else NDVI, else ExG.",
                advanced=True,
            ),
            p.integer(
                "EPOCHS", "Most epochs", "For googlenet, which stops when it no longer improves.", 40, 1, 1000, True
            ),
            dialogs.flight_field(),
            common.seed(),
            *common.band_meanings(),
            *dialogs.map_and_plots("Density map", "The likeliest score of each cell, all over the last mosaic."),
            p.layer_output("OUTPUT_CELLS", "Whole-field cells", "The map's cells with their probabilities.", True),
            dialogs.weediness(),
            common.model_output(),
            *common.report_outputs(),
            p.figure("MEAN_FIELD_AUC", "Mean AUC per field"),
            p.figure("LOWEST_FIELD_AUC", "Lowest AUC of a field"),
            p.figure("HIGHEST_FIELD_AUC", "Highest AUC of a field"),
            p.figure("AUC", "Multiclass AUC of all cells"),
            p.figure("WEIGHTED_KAPPA", "Quadratic weighted kappa"),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from dataclasses import replace

        from ...core.values import Categories
        from ...core.workflows.weeds.artefacts import Screen
        from ...core.workflows.weeds.figures import verdict, weed_figures
        from ...core.workflows.weeds.mapping import score_columns
        from ...core.workflows.weeds.training import train_weeds, weed_recipe
        from .flights import read_flights
        from .weed_cells import CellMapper
        from .weed_reading import read_earlier, read_marks, read_plan, read_scored

        plan = read_plan(job)
        if plan.method == "googlenet":
            require_network()
        reading, marking, checking, training, mapping = job.runner.split(
            1, 1, 1, 600 if plan.method == "googlenet" else 60, 20
        )
        flights = read_flights(job)
        rows = job.layer("PLOTS").read(flights[0].mosaic.grid.crs)
        observed, scores = read_scored(job, flights, rows, reading)
        recipe, scenes = weed_recipe(flights, observed, scores, plan, job.runner)
        marks, earlier = read_marks(job, flights, marking), read_earlier(job, observed, scores)
        grouping = Categories.of(rows.cells(job.text("SUMMARY_FIELD"))) if job.given("SUMMARY_FIELD") else None
        mapper = CellMapper(job, flights, recipe, scenes, True, "OUTPUT_CELLS", checking)
        model, trial, figures = train_weeds(
            recipe, scenes, observed, scores, Screen(mapper.mask, None), marks, plan, training
        )
        figures |= weed_figures(trial, plan.at_random, grouping, earlier)
        for note in figures["notes"]:
            job.runner.warn(note)
        job.outputs.model(replace(model, verdict=verdict(figures), cautions=figures["notes"]))
        figures |= mapper.write(model, mapping, score_columns(trial.held_out, scores.names, "held_out", "held_prob_"))
        described = {
            "target": observed.target,
            "method": plan.method,
            "balanced": plan.balanced,
            "recipe": recipe.to_json(),
        }
        job.outputs.report("weeds", figures | described | {"grouping": job.text("SUMMARY_FIELD")})
