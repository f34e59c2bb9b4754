"""This checkout as the package `swardmap`, in a QGIS without a window. For tools, tests and benchmarks."""

from __future__ import annotations

import atexit
import importlib.util
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def register_package() -> Any:
    """Whatever the checkout's folder is called."""
    if "swardmap" not in sys.modules:
        specification = importlib.util.spec_from_file_location("swardmap", ROOT / "__init__.py")
        if specification is None or specification.loader is None:
            raise ImportError(ROOT)
        sys.modules["swardmap"] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(sys.modules["swardmap"])
    return sys.modules["swardmap"]


@cache
def start_qgis() -> tuple[Any, Any]:
    """With a scratch profile, so that the user's own is neither read nor changed."""
    profile = tempfile.mkdtemp(prefix="swardmap-profile-")
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = profile
    os.environ.setdefault("SWARDMAP_SCRATCH", profile)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from qgis.core import QgsApplication
    from qgis.PyQt.QtCore import QSettings

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, profile)
    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = register_package().classFactory(None)
    plugin.initProcessing()
    return application, plugin


def qgis_process() -> str:
    """The program that belongs to this Python's QGIS. Debian's wrapper around it is broken."""
    folder = str(Path(sys.executable).parent)
    program = shutil.which("qgis_process.bin", path=folder) or shutil.which("qgis_process", path=folder)
    return program or "qgis_process"


def profile_with_plugin(folder: Path, plugin: Path = ROOT, name: str = "swardmap") -> dict[str, str]:
    """The environment for a `qgis_process` or desktop whose only plugin is enabled, in a new profile."""
    profile = folder / "profiles" / "default"
    for part in ("python/plugins", "QGIS"):
        (profile / part).mkdir(parents=True, exist_ok=True)
    link = profile / "python" / "plugins" / name
    if not link.exists():
        link.symlink_to(plugin, target_is_directory=True)
    (profile / "QGIS" / "QGIS3.ini").write_text(f"[PythonPlugins]\n{name}=true\nprocessing=true\n")
    return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}
