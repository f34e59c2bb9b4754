from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class SummariseTrial(Algorithm):
    """Puts a season's plot layers in one table, with a column for each flight and the annual value.

    The report has each treatment's mean and standard error, as a table and a chart. Flights are told apart by the
    column flight, or else by the names or folders of their layers.
    """

    key = "summarisetrial"
    title = "Summarise trial"
    section = GROUP
    keywords = "season, treatment, cuts, annual, means"

    def dialog(self) -> list[Any]:
        return [
            p.layers("INPUT", "Plot layers", "In the order of the season."),
            p.string("PLOT_ID_FIELD", "Plot id column", "It names each plot in every layer.", "plot"),
            p.string("VALUE_FIELD", "Value column", "Such as prediction or share_clover.", "prediction"),
            p.string("TREATMENT_FIELD", "Treatment column", "Such as the mixture or the variety."),
            p.string(
                "WEIGHT_FIELD",
                "Yield column",
                "Each cut's yield, to weigh the annual value by. Left empty, cuts count alike.",
            ),
            p.table_output(
                "OUTPUT", "Plot by flight", "A row for each plot: its flights, annual, and the number of flights."
            ),
            *common.report_outputs(),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.errors import listed
        from ...core.estimation.cover import WELL_MAPPED
        from ...core.estimation.trial import flights_of_layers, summarise_trial
        from ...core.flight_names import named_apart
        from ...core.values import Categories
        from ..framework.rasters import path_of

        job.outputs.require_any()
        layers = [layer.read() for layer in job.layers("INPUT")]

        def categories(parameter: str) -> Categories:
            return Categories.of([cell for rows in layers for cell in rows.cells(job.text(parameter))])

        def numbers(parameter: str) -> np.ndarray:
            return np.concatenate([rows.numbers(job.text(parameter)) for rows in layers])

        paths = [path_of(layer) if layer.providerType() == "ogr" else "" for layer in job.vector_layers("INPUT")]
        columns = [rows.cells("flight") if rows.layer.find("flight") else [None] * len(rows) for rows in layers]
        table, figures = summarise_trial(
            categories("PLOT_ID_FIELD"),
            flights_of_layers(
                named_apart([rows.layer.name for rows in layers], paths), columns, categories("PLOT_ID_FIELD")
            ),
            categories("TREATMENT_FIELD") if job.given("TREATMENT_FIELD") else None,
            numbers("VALUE_FIELD"),
            numbers("WEIGHT_FIELD") if job.given("WEIGHT_FIELD") else None,
        )
        for rows in layers:
            unsure = np.zeros(len(rows), bool)
            unsure |= rows.numbers("mapped") < WELL_MAPPED if rows.layer.find("mapped") else False
            unsure |= rows.numbers("outside_training") == 1 if rows.layer.find("outside_training") else False
            if unsure.any():
                plots = listed(rows.take(np.flatnonzero(unsure)).cells(job.text("PLOT_ID_FIELD")))
                figures["notes"].append(
                    f"In {rows.layer.label}, these plots are partly mapped or outside training: {plots}."
                )
        for note in figures["notes"]:
            job.runner.warn(note)
        if job.outputs.wants("OUTPUT"):
            job.outputs.sink("OUTPUT").add(table)
        job.outputs.report("trial", {**figures, "value": job.text("VALUE_FIELD")})
