"""The Python packages that SwardMap needs, where its own copies are, and what to say when one is missing."""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from traceback import walk_tb

from .errors import SwardMapError
from .folders import data_folder

# By the name that is imported, the name that is installed.
PACKAGES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "osgeo": "gdal",
    "numba": "numba",
    "sklearn": "scikit-learn",
    "matplotlib": "matplotlib",
    "jinja2": "jinja2",
}
FOR_KERNELS = ("numba", "scipy")
FOR_TRAINING = (*FOR_KERNELS, "sklearn")
FOR_NETWORK = ("torch", "torchvision")
FOR_REPORTS = ("matplotlib", "jinja2")

REMEDY = (
    "Run SwardMap ▸ Set-up ▸ “Check installation” with “Install what is missing” ticked, or in a terminal: "
    "qgis_process run swardmap:checkinstallation -- INSTALL=true"
)


@cache
def _build() -> str:
    """Wheels fit one Python and one range of numpy, so after QGIS changes either they are installed afresh."""
    import numpy

    series = ".".join(numpy.__version__.split(".")[:2])
    return f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}-numpy{series}"


def own_folder() -> Path:
    """It has a folder for each installation. Those that are unfinished start with a dot."""
    return data_folder() / "packages" / _build()


def use_own_packages() -> None:
    """Last on the path, so that QGIS's own packages win."""
    new = [str(path) for path in sorted(own_folder().glob("[!.]*")) if str(path) not in sys.path]
    if new:
        sys.path.extend(new)
        invalidate_caches()


def require(modules: Iterable[str]) -> None:
    """Refuse before the work what a late import would refuse after it."""
    missing = [PACKAGES[module] for module in modules if find_spec(module) is None]
    if missing:
        names = f"package {missing[0]}" if len(missing) == 1 else f"packages {' and '.join(missing)}"
        raise SwardMapError(f"This tool needs the Python {names}, which this QGIS does not have. {REMEDY}")


def require_network() -> None:
    if missing := [module for module in FOR_NETWORK if find_spec(module) is None]:
        import numpy

        from .installation import install_command, platform

        raise SwardMapError(
            f"GoogLeNet needs PyTorch, and this QGIS lacks the Python packages {', '.join(missing)}. "
            f"{install_command(missing, numpy.__version__, platform())} Then restart QGIS. "
            "METHOD=segments needs neither."
        )


def missing_package(error: ImportError) -> str | None:
    # A package that is there but unusable, as numba is with too new a numpy, raises an error without its name.
    importers = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    for module in (*importers, error.name or ""):
        if package := PACKAGES.get(module.partition(".")[0]):
            return f"This tool needs the Python package {package}, which QGIS cannot import ({error}). {REMEDY}"
    return None
