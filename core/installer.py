"""Installing wheels into SwardMap's own folder, without changing or hiding any package that QGIS has."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

from .errors import SwardMapError
from .installation import find_package
from .packages import own_folder, use_own_packages
from .programs import run_program, this_python
from .runner import Runner

HELD = ("numpy", "scipy", "osgeo")
ABANDONED_SECONDS = 24 * 3600
# Linux distributions have versions that pip refuses to read.
_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?")
# The first whose pattern is in pip's words is the cause.
_CAUSES = {
    "No module named pip": "This QGIS's Python has no pip. Install pip (python3-pip on Debian and in OSGeo4W Setup)",
    "no such option": "This QGIS's pip is older than 22.2. Upgrade pip",
    "No space left": "The disk is full. Free some space",
    "CERTIFICATE_VERIFY_FAILED": "The package index's certificate is not trusted. Name your network's in PIP_CERT",
    "Retrying|ConnectionError|ProxyError|timed out": (
        "The package index could not be reached. Connect to the internet, or name your proxy in HTTPS_PROXY"
    ),
    "ResolutionImpossible|No matching distribution": (
        "No ready-built version fits this QGIS's Python and packages. Update QGIS"
    ),
}


def install(packages: Mapping[str, str], runner: Runner) -> list[str]:
    """`packages` are as in PACKAGES. Returns what was installed, with what it depends on, as name==version."""
    planning, fetching, trying = runner.split(3, 5, 2)
    home = own_folder()
    home.mkdir(parents=True, exist_ok=True)
    for left in home.glob(".*"):
        if time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    wheels = _plan(list(packages.values()), planning)
    runner.info(f"Installing {', '.join(wheels)} into {home}")
    stage = Path(tempfile.mkdtemp(prefix=".", dir=home))
    try:
        _pip(["--no-deps", "--target", str(stage / "new"), *wheels], fetching)
        _python(["-c", f"import {', '.join(packages)}"], trying, stage / "new")
        trying.progress.advance(1)
        # A folder for each installation, because Windows cannot replace one whose libraries are loaded.
        (stage / "new").rename(home / stage.name[1:])
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    use_own_packages()
    return wheels


def _plan(names: Sequence[str], runner: Runner) -> list[str]:
    """Asked apart from installing, because with --target pip overlooks what is there and fetches another numpy."""
    running = {found.name: found.version for found in map(find_package, HELD) if found.version}
    folder = runner.scratch("plan")
    held, report = folder / "held.txt", folder / "plan.json"
    # Everything else is held too: a newer copy in our folder would be hidden by QGIS's own.
    versions = {**_installed(), **running}
    pins = [f"{name}=={version}\n" for name, version in versions.items() if name and _VERSION.fullmatch(version)]
    held.write_text("".join(pins), encoding="utf-8")
    _pip(["--dry-run", "--report", str(report), "--constraint", str(held), *names], runner)
    planned = [item["metadata"] for item in json.loads(report.read_text(encoding="utf-8"))["install"]]
    wheels = [f"{item['name']}=={item['version']}" for item in planned if _plain(item["name"]) not in running]
    if not wheels:
        raise SwardMapError(
            f"pip lists {', '.join(names)} as installed, but the files are gone. Install again by the command above."
        )
    return wheels


def _installed() -> dict[str, str]:
    """Of two copies, the one that is first on the path."""
    records = reversed([found.metadata for found in metadata.distributions()])
    return {_plain(record["Name"]): record["Version"] for record in records if "Name" in record and "Version" in record}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _pip(words: Sequence[str], runner: Runner) -> None:
    # Neither --target nor a dry run touches the system, so Debian's EXTERNALLY-MANAGED marker allows both.
    options = ["--only-binary", ":all:", "--no-user", "--no-input", "--disable-pip-version-check", "--retries", "2"]
    _python(["-m", "pip", "install", *options, *words], runner)


def _python(words: Sequence[str], runner: Runner, last_on_path: Path | None = None) -> None:
    python, environment = this_python()
    folder = runner.scratch("pip")
    # A cancelled pip is killed, and cannot remove its own downloads.
    environment |= {"TMPDIR": str(folder), "PYTHONIOENCODING": "utf-8"}
    if last_on_path is not None:
        environment["PYTHONPATH"] += f"{os.pathsep}{last_on_path}"
    status, said = run_program([python, *words], folder, environment, runner)
    if status:
        causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, said))
        cause = next(causes, "The packages could not be made to work. Mend what Python names below")
        raise SwardMapError(
            f"Nothing was installed. {cause}, and run again. Or use the command above.\n"
            f"Python says: {said.strip()[-600:]}"
        )
