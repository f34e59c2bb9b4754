"""Tests run in real QGIS, which starts before numba is imported, as it does for users."""

import os
import subprocess
from pathlib import Path

import pytest

from standalone import start_qgis

start_qgis()


@pytest.fixture
def runner():
    from swardmap.core.runner import running

    with running() as started:
        yield started


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SWARDMAP_DATA"):
        pytest.skip("SWARDMAP_DATA does not name the folder of real test data")
    return Path(os.environ["SWARDMAP_DATA"]).resolve()


@pytest.fixture(scope="session")
def trial(tmp_path_factory):
    """The simulated trial's files, by their output names."""
    from support import run

    return run("exampledata", OUTPUT=tmp_path_factory.mktemp("trial"))


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
