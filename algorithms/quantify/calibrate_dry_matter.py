from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError, listed
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ...core.values import Categories
    from ..framework.job import Job
    from ..framework.layers import Rows


class CalibrateDryMatter(Algorithm):
    """Fits a line from cover to the weighed share of dry matter, on the frames that were harvested.

    Its model gives whole plots a share with a 90 % interval, in “Predict values” or “Apply model”. The report has
    the equation, R², p-value and 95 % band, the error when each frame is left out in turn, and the bias of each cut.
    """

    key = "calibratedrymatter"
    title = "Calibrate dry matter"
    section = GROUP
    keywords = "harvest, regression, clover share, join"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Harvested frames", "Subplots with their cover, of one flight or several.", p.ANY_TABLE),
            p.column("COVER_FIELD", "Cover column", "Usually the share of the vegetation.", "INPUT", "share_clover"),
            p.column("PLOT_ID_FIELD", "Frames' id column", "7, 07 and 7.0 are one id.", "INPUT"),
            p.layer("HARVEST", "Harvest sheet", "A table with a row for each frame and cut.", p.ANY_TABLE),
            p.column("HARVEST_ID_FIELD", "Sheet's id column", "With the frames' ids.", "HARVEST"),
            p.column(
                "HARVEST_FLIGHT_FIELD",
                "Sheet's cut column",
                "With the flight's name, date or number.",
                "HARVEST",
                optional=True,
            ),
            p.column("TARGET_FIELD", "Weighed column", "The clover's weight, or its share.", "HARVEST"),
            common.total_fields("HARVEST"),
            p.column(
                "PLOT_FLIGHT_FIELD",
                "Frames' flight column",
                "Left empty, “flight”, else the one that is named like the sheet's cut column.",
                "INPUT",
                optional=True,
                advanced=True,
            ),
            p.layer_output("OUTPUT", "Calibrated frames", "With prediction, lower and upper.", True, polygons=False),
            p.file_output("OUTPUT_MODEL", "Calibration", "To use on whole plots.", p.MODEL_FILES),
            *common.report_outputs(),
            *common.value_figures(),
            p.figure("SLOPE", "Slope"),
            p.figure("INTERCEPT", "Intercept"),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.estimation.calibration import FEWEST_FRAMES, calibrate
        from ...core.estimation.harvest_sheet import join_sheet, weighed_shares
        from ...core.recipes.model import Model
        from ...core.values import Categories, name_of
        from ..shared.predictions import write_predictions

        layer, column, target = job.layer("INPUT"), job.text("COVER_FIELD"), job.text("TARGET_FIELD")
        frames, sheet = layer.read(), job.layer("HARVEST").read()
        totals, ids = job.names("TOTAL_FIELDS", sheet.layer.columns), frames.cells(job.text("PLOT_ID_FIELD"))
        shares, cuts = weighed_shares(sheet.table([target, *totals]), target, totals), self._cuts(job, frames, sheet)
        joined = join_sheet(ids, sheet.cells(job.text("HARVEST_ID_FIELD")), cuts)
        cover, weighed = frames.numbers(column), np.append(shares, np.nan)[joined.rows]
        used, notes = np.flatnonzero(np.isfinite(cover + weighed)), joined.notes
        if gaps := (joined.rows >= 0).sum() - len(used):
            notes.append(
                f"{gaps} frames lack their cover or a weight, and are left out. Write 0 where nothing was found."
            )
        if len(used) < FEWEST_FRAMES:
            raise SwardMapError(
                f"{len(used)} frames match the sheet, and a line needs {FEWEST_FRAMES}. {' '.join(notes)}"
            )
        by_cut = Categories.of([None] * len(used)) if cuts is None else cuts[1].take(joined.rows[used])
        estimator, figures = calibrate(cover[used], weighed[used], column, [name_of(ids[row]) for row in used], by_cut)
        if not figures["r2"] > 0:
            notes.append("On frames that were left out, this line does no better than always answering the mean.")
        if not figures["is_share"]:
            notes.append(
                f"“{target}” goes above 1, so it is fitted as it is and not as a share. For one, give TOTAL_FIELDS."
            )
        for note in notes:
            job.runner.warn(note)
        model = Model("value", estimator, "line", target=target)
        job.outputs.model(model)
        if job.outputs.wants("OUTPUT"):
            write_predictions(job, "OUTPUT", layer, model)
        job.outputs.report("calibration", {**figures, "target": target, "totals": totals, "notes": notes})

    def _cuts(self, job: Job, frames: Rows, sheet: Rows) -> tuple[Categories, Categories] | None:
        from ...core.flight_names import match_flights
        from ...core.values import Categories

        if not job.given("HARVEST_FLIGHT_FIELD"):
            return None
        theirs = job.text("HARVEST_FLIGHT_FIELD")
        in_sheet, problem = Categories.of(sheet.cells(theirs)), f"{frames.layer.label} has no column “flight”."
        named = (
            [job.text("PLOT_FLIGHT_FIELD")]
            if job.given("PLOT_FLIGHT_FIELD")
            else filter(frames.layer.find, ("flight", "date", theirs))
        )
        for column in named:
            flights = Categories.of(frames.cells(column))
            try:
                places = match_flights(in_sheet.names, flights.names, by_position=False)
            except SwardMapError as error:
                problem = str(error)
            else:
                pairs = (
                    f"{name} is “{flights.names[place]}”" for name, place in zip(in_sheet.names, places) if place >= 0
                )
                job.runner.info(f"The sheet's “{theirs}” in the frames' “{column}”: {listed(pairs)}.")
                return flights, in_sheet
        raise SwardMapError(f"{problem} Or give the frames' column in PLOT_FLIGHT_FIELD.")
