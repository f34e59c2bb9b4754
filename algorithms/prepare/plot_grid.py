from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core import headings
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ...core.table import Table
    from ..framework.job import Job
    from ..framework.layers import Layer


class PlotGrid(Algorithm):
    """Draws and numbers the plots of a trial between its four corners, and adds the field book's columns.

    The trial may lie at any angle, and the corners may be clicked in any order. Its north side is the one that faces
    most nearly north. A grid has at most 100,000 plots.
    """

    key = "plotgrid"
    title = "Plot grid"
    section = GROUP
    keywords = "trial, plots, layout, serpentine, field book, alley"

    def dialog(self) -> list[Any]:
        return [
            p.layer(
                "CORNERS",
                "Corners",
                "Four points on the outer corners of the corner plots, or one polygon with those corners.",
                p.POINTS + p.POLYGONS,
            ),
            p.integer("ROWS", "Rows", "The number of rows of plots.", 4, 1, 100_000),
            p.integer("COLUMNS", "Columns", "The number of plots in a row.", 6, 1, 100_000),
            p.choice(
                "ROW_DIRECTION",
                "Rows run",
                "Roughly. The numbers run along the rows.",
                ["east_west", "north_south"],
                advanced=True,
            ),
            p.number("ROW_ALLEY", "Alley between rows (m)", "There is none around the trial.", 0, 0, 1000),
            p.number("COLUMN_ALLEY", "Alley between columns (m)", "The gap between the plots of a row.", 0, 0, 1000),
            p.number("MARGIN", "Inner margin (m)", "Taken off each side of each plot, to avoid its edge.", 0, 0, 1000),
            p.choice(
                "NUMBERING",
                "Numbering",
                "“serpentine” turns back at the end of each row. “row_by_row” starts each row on the same side.",
                ["serpentine", "row_by_row"],
            ),
            p.choice(
                "START_CORNER",
                "First plot",
                "The corner with the first plot, in row 1 and column 1.",
                ["north_west", "north_east", "south_east", "south_west"],
            ),
            p.integer("FIRST_NUMBER", "First number", "Such as 1 or 101.", 1, 0, 2_000_000_000, advanced=True),
            p.layer("FIELD_BOOK", "Field book", "A table with one row for each plot.", p.ANY_TABLE, optional=True),
            p.column(
                "ID_FIELD",
                "Plot number column",
                "Of the field book. Left empty, one with a name such as plot or plot_id, else id.",
                "FIELD_BOOK",
                optional=True,
                advanced=True,
            ),
            p.layer_output("OUTPUT", "Plots", "Polygons with plot, row and column, then the field book's columns."),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.zones.grids import TrialLayout, plot_size, trial_grid

        layout = TrialLayout(
            rows=job.integer("ROWS"),
            columns=job.integer("COLUMNS"),
            row_alley=job.number("ROW_ALLEY"),
            column_alley=job.number("COLUMN_ALLEY"),
            margin=job.number("MARGIN"),
            serpentine=job.choice("NUMBERING") == "serpentine",
            start=job.choice("START_CORNER"),
            rows_north_south=job.choice("ROW_DIRECTION") == "north_south",
            first_number=job.integer("FIRST_NUMBER"),
        )
        layer, book = job.layer("CORNERS"), job.optional_layer("FIELD_BOOK")
        corners = [(point.x(), point.y()) for geometry in layer.read().geometries for point in geometry.vertices()]
        plots, table = trial_grid(np.array(corners).reshape(-1, 2), layer.crs, layout)
        along, across = plot_size(plots)
        job.runner.info(f"{len(plots):,} plots, each {along:.2f} m along its row and {across:.2f} m across it.")
        table = table if book is None else self._with_book(job, table, book)
        style = styles.labelled(styles.outlines("255,238,88,255", 0.4), '"plot"')
        job.outputs.sink("OUTPUT", style).add(table, plots.to_wkb(), plots.crs)

    def _with_book(self, job: Job, plots: Table, book: Layer) -> Table:
        from ...core.field_book import join_field_book

        column = (
            job.text("ID_FIELD")
            or headings.obvious_column(book.columns, headings.PLOT_NUMBERS, book.label, "ID_FIELD")
            or book.find("id")
        )
        if column is None:
            raise headings.no_obvious_column(book.columns, "the plot numbers", book.label, "ID_FIELD")
        rows = book.read()
        cells = {name: rows.cells(name) for name in book.columns}
        return join_field_book(plots, cells, book.column(column), job.runner)
