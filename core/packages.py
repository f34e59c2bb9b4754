"""The Python packages that SwardMap needs, and what to say when one is missing."""

from __future__ import annotations

# By the name that is imported, the name that is installed.
PACKAGES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "osgeo": "gdal",
    "numba": "numba",
    "llvmlite": "numba",
    "sklearn": "scikit-learn",
    "matplotlib": "matplotlib",
    "jinja2": "jinja2",
}


def missing_package(error: ImportError) -> str | None:
    package = PACKAGES.get((error.name or "").partition(".")[0])
    if package is None:
        return None
    return (
        f"This tool needs the Python package {package}, which QGIS cannot import ({error}). Install it into "
        "QGIS's Python with OSGeo4W Setup, apt or conda, and restart QGIS."
    )
