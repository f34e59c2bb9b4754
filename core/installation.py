"""What this QGIS has, and the platform's own command for what it lacks."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from .packages import PACKAGES
from .programs import run_program, this_python
from .runner import Runner

OTB = "Orfeo ToolBox"
DASK = "distributed"
_IN_APT = {"scikit-learn": "python3-sklearn", OTB: "otb-bin libotb-apps"}


class Finding(NamedTuple):
    name: str
    module: str
    version: str = ""
    place: str = ""
    # Why something that is there cannot be used.
    fault: str = ""

    def __str__(self) -> str:
        if self.version:
            return f"Found {self.name} {self.version} in {self.place}"
        return f"Unusable: {self.name} ({self.fault})" if self.fault else f"Missing: {self.name}"


def find_package(module: str) -> Finding:
    name = PACKAGES.get(module, module)
    if find_spec(module) is None:
        return Finding(name, module)
    try:
        loaded = import_module(module)
        return Finding(name, module, loaded.__version__, str(Path(loaded.__file__ or "").parent))
    except Exception as error:
        # A package that was built for another numpy can raise anything.
        return Finding(name, module, fault=f"{type(error).__name__}: {error}")


def find_otb(runner: Runner) -> Finding:
    folder, module = runner.resources.otb_folder, "otbApplication"
    places = os.pathsep.join([str(Path(folder, "bin")), folder]) if folder else None
    program = shutil.which("otbcli_LargeScaleMeanShift", path=places)
    if program is None:
        found = find_spec(module)
        return Finding(OTB, module, "(Python module)", str(found.origin)) if found else Finding(OTB, module)
    # OTB crashes on the libraries of QGIS's own GDAL, PROJ and Python.
    foreign = ("GDAL_", "PROJ_", "LD_LIBRARY_PATH", "PYTHON")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    _, said = run_program([program, "-version"], runner.scratch("otb"), environment, runner)
    version = re.search(r"version (\d[\d.]*)", said)
    if version is None:
        return Finding(OTB, module, fault=f"{program} says: {said.strip()[-300:]}")
    return Finding(OTB, module, version[1], str(Path(program).parent))


def platform() -> str:
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    if sys.platform == "linux" and Path("/etc/debian_version").exists():
        return "debian"
    return {"win32": "osgeo4w", "darwin": "macos"}.get(sys.platform, "other")


def install_command(names: Sequence[str], numpy_version: str, system: str) -> str:
    """Where to type what. Every command leaves numpy as it is."""
    if system == "debian":
        return "In a terminal: sudo apt install " + " ".join(_IN_APT.get(name, f"python3-{name}") for name in names)
    if OTB in names:
        return "Unpack it from orfeo-toolbox.org, and give its folder in SwardMap's Processing settings."
    wanted = f'{" ".join(names)} "numpy=={numpy_version}"'
    if system == "conda":
        wanted = re.sub(r"\btorch\b", "pytorch", wanted)
        return f'In a terminal: conda install --prefix "{sys.prefix}" --channel conda-forge {wanted}'
    pip = f"-m pip install --user --only-binary :all: {wanted}"
    if system == "osgeo4w":
        return f"In the OSGeo4W Shell: python {pip}"
    return f"In a terminal: {shlex.quote(this_python()[0])} {pip}"
