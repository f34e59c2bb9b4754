"""Getting SwardMap to run: the check, the installer, the zip, and unusual folders."""

import ast
import configparser
import importlib
import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import package
import pytest
from qgis.core import QgsApplication, QgsProcessingException

from standalone import ROOT, profile_with_plugin
from support import Log, column, field, in_batch, run
from swardmap.core import installation, installer, packages


def wheel(folder, name, version="1.0", requires=(), code=""):
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}/__init__.py", f"__version__ = {version!r}\n{code}")
        archive.writestr(f"{info}/METADATA", "\n".join([*lines, *(f"Requires-Dist: {other}" for other in requires)]))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """SwardMap needs the made-up package `swardleaf`, and pip looks only in the folder that is returned."""
    pytest.importorskip("pip")
    (tmp_path / "wheels").mkdir()
    monkeypatch.setitem(packages.PACKAGES, "swardleaf", "swardleaf")
    monkeypatch.setattr(packages, "data_folder", lambda: tmp_path / "Zoë's data")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    for name, value in {"CONFIG_FILE": os.devnull, "NO_INDEX": 1, "FIND_LINKS": tmp_path / "wheels"}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    yield tmp_path / "wheels"
    for name in ("swardleaf", "swardroot"):
        sys.modules.pop(name, None)


def fails_cleanly(message, log=None):
    with pytest.raises(QgsProcessingException, match=message):
        run("checkinstallation", log, INSTALL=True, COMPILE=False)
    assert not list(packages.own_folder().iterdir())


def test_the_check_lists_versions_and_installs_nothing_unasked(wheels):
    log = Log()
    assert run("checkinstallation", log) == {"READY": False, "MISSING": "swardleaf"}
    for words in (f"Found numpy {np.__version__}", "Missing: swardleaf", "INSTALL=true", "Orfeo", "distributed"):
        assert words in log.text
    assert not packages.own_folder().exists()


def test_an_installation_works_at_once_and_keeps_numpy(wheels):
    wheel(wheels, "swardleaf", "1.0", ["numpy", "scipy", "swardroot"], "import swardroot")
    wheel(wheels, "swardleaf", "2.0", ["numpy>=99"])
    wheel(wheels, "swardroot")
    wheel(wheels, "numpy", "99.0")
    assert run("checkinstallation", INSTALL=True, COMPILE=False) == {"READY": True, "MISSING": ""}
    (folder,) = packages.own_folder().iterdir()
    assert sorted(path.name for path in folder.glob("*-info")) == ["swardleaf-1.0.dist-info", "swardroot-1.0.dist-info"]
    assert sys.path[-1] == str(folder)
    assert importlib.import_module("swardleaf").__version__ == "1.0"


def test_a_package_that_wants_another_numpy_is_refused(wheels):
    wheel(wheels, "swardleaf", requires=["numpy>=99"])
    wheel(wheels, "numpy", "99.0")
    fails_cleanly("No ready-built version fits")


def test_a_package_that_does_not_import_is_not_kept(wheels):
    wheel(wheels, "swardleaf", code="raise OSError('wrong processor')")
    fails_cleanly("wrong processor")


def test_a_cancel_after_the_download_leaves_nothing(wheels, monkeypatch):
    wheel(wheels, "swardleaf")
    log, pip = Log(), installer._pip
    monkeypatch.setattr(installer, "_pip", lambda words, step: (pip(words, step), "--target" in words and log.cancel()))
    fails_cleanly("(?i)cancel", log)


def test_being_offline_is_explained(wheels, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        fails_cleanly("could not be reached")


def test_a_missing_pip_is_explained(wheels, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", wheels / "bare"], check=True)
    monkeypatch.setattr(installer, "this_python", lambda: (str(wheels / "bare/bin/python"), {}))
    fails_cleanly("has no pip")


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ("debian", "sudo apt install python3-numba python3-sklearn"),
        ("conda", 'conda-forge numba scikit-learn "numpy==1.26.4"'),
        ("osgeo4w", "OSGeo4W Shell: python -m pip install"),
        ("macos", '--only-binary :all: numba scikit-learn "numpy==1.26.4"'),
    ],
)
def test_each_platform_has_its_command(system, words):
    assert words in installation.install_command(["numba", "scikit-learn"], "1.26.4", system)


@pytest.mark.parametrize("module", ["numba", "sklearn", "matplotlib", "jinja2"])
def test_a_missing_package_is_refused_before_the_work(tmp_path, monkeypatch, module):
    tool = QgsApplication.processingRegistry().algorithmById("swardmap:mapspecies")
    monkeypatch.setattr(type(tool), "work", lambda *_: None)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(QgsProcessingException, match=f"{packages.PACKAGES[module]}.*Check installation"):
        run("mapspecies", **field(tmp_path), CLASS_FIELD="class", OUTPUT_REPORT=tmp_path / "report.html")


def test_the_check_runs_without_the_packages(tmp_path):
    hidden = ["numba", "sklearn", "scipy", "matplotlib", "jinja2"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({hidden}))")
    environment = profile_with_plugin(tmp_path)
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), environment.get("PYTHONPATH", "")])
    done = in_batch(environment, "checkinstallation", COMPILE=True)
    assert done.returncode == 0, done.stderr
    assert "it lacks scipy, numba, scikit-learn, matplotlib, jinja2" in done.stdout


def test_a_new_process_has_nothing_left_to_compile(tmp_path):
    # The check runs in qgis_process too, whose Python may be another build than this one, with a cache of its own.
    environment = profile_with_plugin(tmp_path)
    assert "READY:\ttrue" in in_batch(environment, "checkinstallation").stdout
    inputs = {**field(tmp_path), "CLASS_FIELD": "class", "FOLDS": 2, "OUTPUT_PLOTS": "TEMPORARY_OUTPUT"}
    logs = [in_batch(environment, tool, **inputs) for tool in ("mapspecies", "cloverfraction")]
    assert [done.stderr for done in logs if done.returncode] == []
    assert all("The bands of" in done.stdout for done in logs)
    assert not any("Compil" in done.stdout for done in logs)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout, so it cannot be cloned")
def test_the_main_job_from_a_read_only_clone_under_another_name_with_no_cache(tmp_path):
    """All in one run, because each would compile every kernel again."""
    clone = tmp_path / "profiles/default/python/plugins/SwardMap-main"
    subprocess.run(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone], check=True)
    # Root may write anywhere, but nobody can make a folder inside a file.
    (tmp_path / "file").touch()
    environment = profile_with_plugin(tmp_path, name=clone.name)
    environment |= {"NUMBA_CACHE_DIR": str(tmp_path / "file/cache"), "NUMBA_OPT": "0"}

    def contents():
        return {path: path.stat().st_mtime_ns for path in clone.rglob("*") if path.is_file() and path.suffix != ".pyc"}

    before, inputs = contents(), {**field(tmp_path), "CLASS_FIELD": "class", "FOLDS": 2}
    subprocess.run(["chmod", "-R", "a-w", clone], check=True)
    try:
        done = in_batch(environment, "mapspecies", **inputs, OUTPUT_PLOTS=tmp_path / "cover.gpkg")
    finally:
        subprocess.run(["chmod", "-R", "u+w", clone], check=True)
    assert done.returncode == 0, done.stderr
    assert column(tmp_path / "cover.gpkg", "cover_clover") == pytest.approx([0.25, 1 / 3], abs=0.05)
    assert "Compiled code cannot be kept" in done.stdout
    assert contents() == before


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    package.write_zip(folder / "plugin.zip")
    zipfile.ZipFile(folder / "plugin.zip").extractall(folder / "plugins")
    assert (folder / "plugin.zip").stat().st_size <= 25e6
    (plugin,) = (folder / "plugins").iterdir()
    return plugin


def test_the_zip_meets_the_rules_of_the_plugin_repository(unpacked):
    assert unpacked.name.isidentifier()
    assert "GNU GENERAL PUBLIC LICENSE" in (unpacked / "LICENSE").read_text()
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(unpacked / "metadata.txt", encoding="utf-8")
    general = metadata["general"]
    assert general["qgisMaximumVersion"] == "4.99" and "supportsQt6" not in general
    assert (unpacked / general["icon"]).is_file()
    for path in unpacked.rglob("*"):
        assert not path.name.startswith(".") and path.name != "__pycache__"
        if path.is_file() and path.suffix not in (".png", ".jpg"):
            assert b"\0" not in path.read_bytes(), path
    for path in unpacked.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        assert not {"eval", "exec", "pickle"} & {node.id for node in nodes if isinstance(node, ast.Name)}, path
        assert "shell" not in {node.arg for node in nodes if isinstance(node, ast.keyword)}, path


def test_bandit_finds_only_the_one_way_of_starting_programs(unpacked):
    pytest.importorskip("bandit")
    words = ["-qr", "--ignore-nosec", "-f", "custom", "--msg-template", "{abspath}|{test_id}", unpacked]
    done = subprocess.run([sys.executable, "-m", "bandit", *words], capture_output=True, text=True)
    found = [line.split("|") for line in done.stdout.split("\n") if line]
    assert [(Path(path).name, test) for path, test in found] == [("programs.py", "B404"), ("programs.py", "B603")]
