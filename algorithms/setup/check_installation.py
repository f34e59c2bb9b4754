from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputBoolean, QgsProcessingOutputString

from ...core.packages import FOR_NETWORK, PACKAGES
from ..framework import parameters as p
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ...core.installation import Finding
    from ...core.runner import Runner
    from ..framework.job import Job


class CheckInstallation(Algorithm):
    """Lists the packages that SwardMap needs, installs those that are missing, and compiles the tools ahead of use.

    Packages go into a folder of SwardMap's own, and work without a restart. Those of QGIS, such as numpy, scipy and
    GDAL, are never changed. The log also gives this platform's own command, if you would rather use that.
    """

    key = "checkinstallation"
    title = "Check installation"
    section = GROUP
    keywords = "install, dependencies, packages, numba, scikit-learn, pip, compile"
    needs = ()

    def dialog(self) -> list[Any]:
        return [
            p.flag("INSTALL", "Install what is missing", "Downloads about 100 MB with pip. Not the optional parts."),
            p.flag("COMPILE", "Compile now", "Takes about half a minute, which first runs would otherwise take.", True),
            QgsProcessingOutputBoolean("READY", "All required packages work"),
            QgsProcessingOutputString("MISSING", "Required packages that are missing or unusable"),
        ]

    def work(self, job: Job) -> None:
        from ...core.installation import DASK, find_otb, find_package
        from ...core.installer import install

        looking, installing, compiling = job.runner.split(1, 8 * job.flag("INSTALL"), 16 * job.flag("COMPILE"))
        lacking = _check_required(looking)
        for finding in (find_otb(looking), *map(find_package, (DASK, *FOR_NETWORK))):
            job.runner.info(f"{finding} (optional). {'' if finding.version else _command([finding])}".strip())
        # A second copy of an unusable package would be hidden by the first.
        absent = {finding.module: finding.name for finding in lacking if not finding.fault}
        if absent and job.flag("INSTALL"):
            install(absent, installing)
            lacking = _check_required(installing.split(1, 0)[1])
        elif absent:
            job.runner.warn("Or run this tool again with “Install what is missing” ticked (INSTALL=true).")
        if not lacking and job.flag("COMPILE"):
            _compile(job, compiling)
        missing = ", ".join(finding.name for finding in lacking)
        job.runner.info(f"SwardMap is not ready: it lacks {missing}." if lacking else "SwardMap is ready.")
        job.outputs.results |= {"READY": not lacking, "MISSING": missing}


def _check_required(runner: Runner) -> list[Finding]:
    """Returns what is missing or unusable."""
    from ...core.installation import find_package
    from ...core.packages import own_folder

    lacking = []
    for done, module in enumerate(PACKAGES):
        runner.progress.advance(done / len(PACKAGES))
        finding = find_package(module)
        (runner.info if finding.version else runner.warn)(str(finding))
        if not finding.version:
            lacking.append(finding)
    if lacking:
        runner.warn(f"To install with this platform's own tools, then restart QGIS. {_command(lacking)}")
    if any(finding.fault for finding in lacking) and any(own_folder().glob("*")):
        runner.warn(f"If SwardMap installed the unusable package, close QGIS, delete {own_folder()} and install again.")
    return lacking


def _command(findings: list[Finding]) -> str:
    from ...core.installation import find_package, install_command, platform

    return install_command([finding.name for finding in findings], find_package("numpy").version, platform())


def _compile(job: Job, runner: Runner) -> None:
    from ...core.kernel_cache import cache_problem
    from .rehearsal import rehearse

    if problem := cache_problem():
        runner.warn(problem)
    else:
        rehearse(job, runner)
