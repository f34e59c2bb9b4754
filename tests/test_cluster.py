"""A real Dask scheduler with worker processes on loopback. They have what `pip install` gives, and no QGIS."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from standalone import ROOT
from support import Log, field, labels_in, meadow, raster, run

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip")
    ignored = shutil.ignore_patterns(".*", "build", "demo", "dist", "tests", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet", "--target", folder / "packages"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    (folder / "packages/qgis.py").write_text("raise ImportError('Workers have no QGIS.')")
    return folder / "packages"


@contextmanager
def program(name, packages, *words, before=()):
    command = [
        *before,
        sys.executable,
        "-m",
        f"distributed.cli.dask_{name}",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        *words,
    ]
    environment = {**os.environ, "PYTHONPATH": str(packages), "DASK_TEMPORARY_DIRECTORY": str(packages.parent)}
    with subprocess.Popen(command, cwd=packages.parent, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address(installed):
    file = installed.parent / "scheduler.json"
    with program("scheduler", installed, "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file):
        for _ in range(300):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"]


@pytest.fixture
def workers(address, monkeypatch):
    def start(*packages, before=()):
        options = (address, "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0")
        with distributed.Client(address, set_as_default=False) as client:
            while client.nthreads():
                time.sleep(0.05)
            started = [stack.enter_context(program("worker", folder, *options, before=before)) for folder in packages]
            if started:
                client.wait_for_workers(len(packages), timeout=60)
        monkeypatch.setenv("SWARDMAP_SCHEDULER", address)
        return started

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder, (y, x) = tmp_path_factory.mktemp("job"), np.mgrid[:1100, :1600]
    model = run("mapspecies", **field(folder), FOLDS=0, OUTPUT_MODEL=folder / "m.swardmodel")["OUTPUT_MODEL"]
    mosaic = raster(folder / "field.tif", meadow((x // 70 + y // 50) % 2 == 0, 1, abs(y - 500) < 60), pixel=0.002)
    return {"INPUT": mosaic, "MODEL": model, "OUTPUT_MAP": "TEMPORARY_OUTPUT"}


def test_workers_give_the_map_of_threads_also_when_one_is_killed(job, installed, workers):
    expected = labels_in(run("applymodel", **job)["OUTPUT_MAP"])
    first, second = workers(installed, installed)
    log = Log()
    np.testing.assert_array_equal(labels_in(run("applymodel", log, **job)["OUTPUT_MAP"]), expected)
    assert "2 threads of the Dask cluster" in log.text
    log.progressChanged.connect(lambda done: done > 15 and first.kill())
    np.testing.assert_array_equal(labels_in(run("applymodel", log, **job)["OUTPUT_MAP"]), expected)
    assert (first.wait(10), second.poll()) == (-9, None)


def test_a_scheduler_that_is_not_there(job, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SWARDMAP_SCHEDULER", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(QgsProcessingException, match=r"^The Dask scheduler at .* cannot be reached"):
            run("applymodel", **job)


def test_no_worker_and_one_of_another_version(tmp_path, job, installed, workers):
    workers()
    with pytest.raises(QgsProcessingException, match="has no worker"):
        run("applymodel", **job)
    other = shutil.copytree(installed, tmp_path / "packages")
    with (other / "swardmap/core/tiles.py").open("a") as file:
        file.write("TILE_SIZE = 256\n")
    workers(other)
    with pytest.raises(QgsProcessingException, match=r"^Another version of SwardMap is on the Dask workers"):
        run("applymodel", **job)


def test_a_file_that_workers_cannot_see(job, installed, workers):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("hiding a folder from a worker needs root")
    hide = f'mount -t tmpfs tmpfs "{os.path.dirname(job["INPUT"])}" && exec "$@"'
    workers(installed, before=["unshare", "--mount", "sh", "-c", hide, "sh"])
    with pytest.raises(QgsProcessingException, match=r"^The Dask worker at .* cannot see “.*field.tif”"):
        run("applymodel", **job)


def test_nothing_listens_without_a_scheduler(job):
    psutil = pytest.importorskip("psutil")
    process, log, listening = psutil.Process(), Log(), []
    connections = getattr(process, "net_connections", None) or process.connections
    log.progressChanged.connect(lambda _: listening.extend(item for item in connections() if item.status == "LISTEN"))
    assert labels_in(run("applymodel", log, **job)["OUTPUT_MAP"]).all()
    assert not listening
