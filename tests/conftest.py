"""Tests run in real QGIS, which starts before numba is imported, as it does for users."""

import os
import shutil
import subprocess

import pytest

from standalone import start_qgis

start_qgis()


@pytest.fixture
def runner():
    from swardmap.core.runner import running

    with running() as started:
        yield started


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A copy, because QGIS leaves statistics beside what it opens."""
    if not os.environ.get("SWARDMAP_DATA"):
        pytest.skip("SWARDMAP_DATA does not name the folder of real test data")
    return shutil.copytree(os.environ["SWARDMAP_DATA"], tmp_path_factory.mktemp("real") / "data")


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
