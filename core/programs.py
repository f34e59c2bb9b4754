"""Running another program so that a cancel stops it."""

from __future__ import annotations

import os
import shutil
import signal

# This is the one place that starts programs, and never through a shell.
import subprocess  # nosec B404
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .errors import SwardMapError
from .runner import POLL_SECONDS, Runner


def this_python() -> tuple[str, dict[str, str]]:
    """The interpreter that QGIS embeds, and an environment in which it finds the same packages."""
    # `sys.executable` may be QGIS itself.
    folders = [Path(sys.exec_prefix, "bin"), Path(sys.exec_prefix), Path(sys.executable).parent]
    places = os.pathsep.join(map(str, [*folders, folders[-1] / "bin"]))
    names = (f"python3.{sys.version_info.minor}", "python3", "python")
    python = next(filter(None, (shutil.which(name, path=places) for name in names)), None)
    if python is None:
        raise SwardMapError(f"The Python program of this QGIS was not found in {places}.")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONEXECUTABLE"}
    return python, {**environment, "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path if path)}


def run_program(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], runner: Runner
) -> tuple[int, str]:
    """Returns the exit status and what the program printed."""
    log = folder / "output.log"
    with log.open("wb") as output:
        # The command is a list that starts with a program we looked up, and has only our own words after it.
        process = subprocess.Popen(  # nosec B603
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        while process.poll() is None:
            runner.progress.advance(0)
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    finally:
        if process.poll() is None:
            # The whole group, because launchers such as OTB's are scripts around the real program.
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return process.returncode, log.read_text(encoding="utf-8", errors="replace")
