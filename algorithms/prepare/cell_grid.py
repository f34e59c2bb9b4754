from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class CellGrid(Algorithm):
    """Covers a raster with square cells, to use as plots where a field has none.

    Only cells that hold a valid pixel are kept. The raster may span at most 2,000,000 cells.
    """

    key = "cellgrid"
    title = "Cell grid"
    section = GROUP
    keywords = "grid, cells, fishnet, squares, field"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Raster", "A mosaic or a map. The cells start at its top left corner."),
            p.number("CELL_SIZE", "Cell size (m)", "A cell's side on the ground, whatever the CRS.", 1, 0.001, 100_000),
            p.layer_output(
                "OUTPUT", "Cells", "Polygons with a cell_id, which counts row by row and skips empty cells."
            ),
        ]

    def work(self, job: Job) -> None:
        from ...core.table import Table
        from ...core.zones.grids import cell_polygons, coarse_grid, occupied_cells

        image = job.image("INPUT", with_roles=False)
        grid = coarse_grid(image.grid, job.number("CELL_SIZE"))
        cells = occupied_cells(image, grid, job.runner.split(2, 1)[0])
        job.runner.info(f"{len(cells):,} cells hold a valid pixel.")
        sink = job.outputs.sink("OUTPUT", styles.outlines())
        sink.add(Table({"cell_id": cells + 1}), cell_polygons(grid, cells).to_wkb(), grid.crs)
