"""Coordinate systems, given as WKT, and distances on the ground. An empty WKT means none."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from osgeo import osr

# National grids and UTM stay within this, and users expect their areas to match what QGIS shows.
TOLERATED_DISTORTION = 0.01


def reference(wkt: str) -> osr.SpatialReference:
    system = osr.SpatialReference()
    system.SetFromUserInput(wkt)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    """Whether coordinates can be used as they are. A layer without a CRS is taken to share the other's."""
    if not first or not second or first == second:
        return True
    systems = [reference(first), reference(second)]
    if not all(system.IsProjected() or system.IsGeographic() for system in systems):
        return True
    return bool(systems[0].IsSame(systems[1]))


def transform_points(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Points that have no place in the target come back infinite."""
    if same_crs(source, target) or not len(points):
        return points
    transformation = osr.CoordinateTransformation(reference(source), reference(target))
    try:
        return np.array(transformation.TransformPoints(points.tolist()))[:, :2]
    except RuntimeError:
        return np.full(points.shape, np.inf)


def ground_matrices(points: np.ndarray, wkt: str) -> np.ndarray:
    """For each point, the 2 × 2 matrix that turns a step in map units into metres east and north."""
    system = reference(wkt) if wkt else None
    unit = 1.0 if system is None else system.GetLinearUnits()
    planar = np.broadcast_to(unit * np.eye(2), (len(points), 2, 2))
    known = np.isfinite(points).all(axis=1)
    if system is None or not known.any() or not (system.IsProjected() or system.IsGeographic()):
        return planar
    if system.IsProjected():
        corners = np.array([points[known].min(axis=0), points[known].max(axis=0)])
        if _true_to_scale(_measured(corners, system) / unit).all():
            return planar
    matrices = planar.copy()
    matrices[known] = _measured(points[known], system)
    if system.IsProjected():
        # Decided point by point, so that a polygon's area does not depend on the rest of its layer.
        matrices[_true_to_scale(matrices / unit)] = planar[0]
    return matrices


def _true_to_scale(matrices: np.ndarray) -> np.ndarray:
    stretches = np.linalg.norm(matrices, axis=1)
    return ~np.isfinite(stretches).all(axis=1) | (np.abs(stretches - 1) < TOLERATED_DISTORTION).all(axis=1)


def _measured(points: np.ndarray, system: osr.SpatialReference) -> np.ndarray:
    step = 1.0 if system.IsProjected() else 1e-5
    around = np.concatenate([points, points + np.array([step, 0]), points + np.array([0, step])])
    angles = transform_points(around, system.ExportToWkt(), system.CloneGeogCS().ExportToWkt())
    here, east, north = angles.reshape(3, -1, 2) * system.GetAngularUnits()
    eccentricity2 = 1 - (system.GetSemiMinor() / system.GetSemiMajor()) ** 2
    with np.errstate(invalid="ignore"):
        flattening = 1 - eccentricity2 * np.sin(here[:, 1]) ** 2
        normal = system.GetSemiMajor() / np.sqrt(flattening)
        radii = np.column_stack([normal * np.cos(here[:, 1]), normal * (1 - eccentricity2) / flattening])
        return np.stack([(east - here) * radii, (north - here) * radii], axis=2) / step
