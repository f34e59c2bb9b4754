from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core import headings
from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    import numpy as np

    from ...core.imagery.terrain import GroundPoints
    from ..framework.job import Job
    from ..framework.layers import Layer, Rows


class TerrainModel(Algorithm):
    """Makes a terrain model from surveyed ground points, on the grid of a raster.

    Between the points it is a TIN. Outside their hull it continues, without a step, with their overall slope. The log
    says how much of the raster lies out there, and how far.
    """

    key = "terrainmodel"
    title = "Terrain model"
    section = GROUP
    keywords = "dtm, dem, tin, ground, interpolate, rtk, gnss"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Ground points", "A point layer, or a table with coordinates.", p.ANY_TABLE),
            p.column(
                "Z_FIELD",
                "Height column",
                "In metres. Left empty, a column with a name such as z or elevation, else the points' own Z.",
                "INPUT",
                optional=True,
            ),
            p.raster("REFERENCE", "Grid of", "The raster whose grid to use, usually the surface model."),
            p.column(
                "X_FIELD",
                "X column",
                "Of a table. Left empty, one with a name such as x, easting or longitude.",
                "INPUT",
                optional=True,
                advanced=True,
            ),
            p.column(
                "Y_FIELD",
                "Y column",
                "Of a table. Left empty, one with a name such as y, northing or latitude.",
                "INPUT",
                optional=True,
                advanced=True,
            ),
            p.crs("CRS", "CRS of the coordinates", "Left empty, the layer's own, else the raster's.", advanced=True),
            p.raster_output("OUTPUT", "Terrain model", "The band elevation."),
            p.figure("OUTSIDE_SHARE", "Share of the raster outside the points' hull"),
            p.figure("OUTSIDE_DISTANCE", "Largest distance from the hull (m)"),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery.terrain import terrain_model
        from ...core.imagery.writing import write_image

        checking, writing = job.runner.split(1, 2)
        ground, shortfall = terrain_model(self._points(job), job.image("REFERENCE", with_roles=False), checking)
        job.outputs.results.update(OUTSIDE_SHARE=shortfall.share, OUTSIDE_DISTANCE=shortfall.farthest)
        write_image(job.outputs.file("OUTPUT", styles.picture(ground)), ground, writing)

    def _points(self, job: Job) -> GroundPoints:
        import numpy as np

        from ...core.imagery.terrain import GroundPoints

        layer = job.layer("INPUT")
        rows = layer.read()
        if not layer.has_geometry or job.given("X_FIELD") or job.given("Y_FIELD"):
            owners, places = np.arange(len(rows)), _typed_places(job, rows)
        elif layer.has_points:
            owners, places = _vertices(rows)
        else:
            raise SwardMapError(f"{layer.label} has no points. Choose a point layer, or a table with coordinates.")
        column = _column(job, layer, "Z_FIELD", headings.ELEVATIONS)
        # Many programs give flat points a Z of zero.
        if column is None and not np.nan_to_num(places[:, 2]).any():
            raise headings.no_obvious_column(layer.columns, "the heights", layer.label, "Z_FIELD")
        job.runner.info(f"The heights come from {f'the column “{column}”' if column else 'the Z of the points'}.")
        heights = rows.numbers(column)[owners] if column else places[:, 2]
        return GroundPoints(places[:, :2], heights, self._crs(job) or layer.crs, layer.label)

    def _crs(self, job: Job) -> str:
        from ..framework.rasters import wkt_of

        crs = wkt_of(self.parameterAsCrs(job.parameters, "CRS", job.context))
        # An empty CRS widget gives an invalid CRS and not None, so only text can be a mistake.
        if not crs and job.given("CRS") and isinstance(job.parameters["CRS"], str):
            raise SwardMapError(f"CRS cannot be “{job.parameters['CRS']}”. Give a code such as EPSG:4326.")
        return crs


def _column(job: Job, layer: Layer, parameter: str, usual: tuple[str, ...]) -> str | None:
    return job.text(parameter) or headings.obvious_column(layer.columns, usual, layer.label, parameter)


def _typed_places(job: Job, rows: Rows) -> np.ndarray:
    """The x and y of each row, and no z."""
    import numpy as np

    places = np.full((len(rows), 3), np.nan)
    for axis, (parameter, usual) in enumerate([("X_FIELD", headings.EASTINGS), ("Y_FIELD", headings.NORTHINGS)]):
        column = _column(job, rows.layer, parameter, usual)
        if column is None:
            raise headings.no_obvious_column(rows.layer.columns, "xy"[axis], rows.layer.label, parameter)
        places[:, axis] = rows.numbers(column)
    return places


def _vertices(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The row of each point, and its x, y and z. A row without geometry has one point, of NaN."""
    import numpy as np

    found = np.array(
        [
            (row, *place)
            for row, geometry in enumerate(rows.geometries)
            for place in [(point.x(), point.y(), point.z()) for point in geometry.vertices()] or [(np.nan,) * 3]
        ]
    )
    return found[:, 0].astype(np.int64), found[:, 1:]
