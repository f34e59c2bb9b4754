"""The bundled model, and the packaged plugin in `qgis_process`."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import processing
import pytest
from qgis.core import QgsApplication, QgsProcessingException

from standalone import ROOT, profile_with_plugin
from support import band_names, box, class_names, column, in_batch, raster, records, run, vector
from swardmap.algorithms.framework.bundled import load_graph


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a clean profile that has the zip, outside the checkout."""
    folder = tmp_path_factory.mktemp("profile")
    subprocess.run([sys.executable, ROOT / "tools/package.py"], check=True, capture_output=True)
    archive = max((ROOT / "dist").glob("swardmap-*.zip"), key=os.path.getmtime)
    zipfile.ZipFile(archive).extractall(folder / "profiles/default/python/plugins")
    return profile_with_plugin(folder)


@pytest.fixture
def stripes(tmp_path):
    """Stripes of dark clover and bright grass, 20 pixels wide, and a plot that is a quarter clover."""
    is_clover = np.arange(160) // 20 % 2 == 0
    colours = np.where(is_clover, np.array([[40], [110], [60]]), np.array([[110], [170], [50]]))[:, None]
    picture = colours + np.random.default_rng(0).integers(-8, 9, (3, 60, 160))
    return {
        "INPUT": raster(tmp_path / "mosaic.tif", picture.astype(np.uint8)),
        "LABELS": vector(
            tmp_path / "patches.gpkg",
            [box(x, 0, x + 20, 30) for x in range(0, 160, 20)],
            name=["clover", "grass"] * 4,
        ),
        "CLASS_FIELD": "name",
        "PLOTS": vector(tmp_path / "plots.gpkg", [box(15, 40, 35, 60)], to="EPSG:4326"),
        "SPATIAL_RADIUS": 3,
    }


def test_the_bundled_model_with_height(tmp_path, stripes):
    height = raster(tmp_path / "chm.tif", np.full((12, 32), 0.1, np.float32), pixel=5)
    results = run(
        "cloverfraction",
        **stripes,
        HEIGHT=height,
        OUTPUT_PLOTS="TEMPORARY_OUTPUT",
        OUTPUT_METRICS=tmp_path / "m.json",
    )
    assert column(results["OUTPUT_PLOTS"], "cover_clover") == [0.25]
    assert results["OVERALL_ACCURACY"] > 0.95
    assert {"height_mean", "hue_std", "ExG_mean", "shape_index"} <= set(
        json.loads((tmp_path / "m.json").read_text())["importance"]
    )


def test_a_copy_of_the_model_runs_by_itself(stripes):
    graph = load_graph("cloverfraction")
    outputs = {output.description(): output.name() for output in graph.destinationParameterDefinitions()}
    results = processing.run(graph, {**stripes, "FOLDS": 0, **dict.fromkeys(outputs.values(), "TEMPORARY_OUTPUT")})
    assert column(results[outputs["Cover per plot"]], "cover_clover") == [0.25]


@pytest.mark.parametrize("key", [path.stem for path in (ROOT / "resources/models").glob("*.model3")])
def test_the_model_file_has_the_inputs_of_its_dialog(key):
    def described(algorithm):
        inputs = (parameter for parameter in algorithm.parameterDefinitions() if not parameter.isDestination())
        return {parameter.name(): (parameter.description(), parameter.help()) for parameter in inputs}

    tool = QgsApplication.processingRegistry().algorithmById(f"swardmap:{key}")
    assert described(load_graph(key)) == described(tool)
    assert load_graph(key).validate() == (True, [])


def test_a_late_failure_leaves_no_output(tmp_path, stripes):
    stripes["LABELS"] = vector(tmp_path / "specks.gpkg", [box(0, 0, 1, 1), box(30, 0, 31, 1)], name=["clover", "grass"])
    with pytest.raises(QgsProcessingException, match="No segment is covered enough"):
        run("cloverfraction", **stripes, OUTPUT_MAP=tmp_path / "out/map.tif")
    assert not list((tmp_path / "out").iterdir())


def test_one_call_maps_the_real_swards(tmp_path, installed, data):
    swards = data / "swards"
    done = in_batch(
        installed,
        "cloverfraction",
        **{
            "INPUT": swards / "swards.tif",
            "LABELS": swards / "labels.gpkg",
            "PLOTS": swards / "quadrats.gpkg",
        },
        **{"CLASS_FIELD": "class", "GROUP_FIELD": "visit", "NOT_VEGETATION": "other"},
        **{"OUTPUT_MAP": tmp_path / "map.tif", "OUTPUT_PLOTS": tmp_path / "plots.gpkg"},
        **{"OUTPUT_REPORT": tmp_path / "report.html", "OUTPUT_METRICS": tmp_path / "metrics.json"},
    )
    assert done.returncode == 0, done.stderr
    figures, plots = json.loads((tmp_path / "metrics.json").read_text()), records(tmp_path / "plots.gpkg")
    assert figures["overall_accuracy"] > figures["commonest_class_accuracy"]
    assert len(plots) == 74
    assert all(0 <= plot["share_clover"] <= 1 and plot["mapped"] == 1 for plot in plots)
    assert set(np.unique(class_names(tmp_path / "map.tif"))) == {"", "clover", "grass", "other"}
    assert "Confusion matrix" in (tmp_path / "report.html").read_text()


def test_lists_and_named_choices_in_batch(tmp_path, installed, stripes):
    for indices in ("NGRDI,ExG_raw", ["NGRDI", "ExG_raw"]):
        done = in_batch(
            installed, "vegetationindices", INPUT=stripes["INPUT"], INDICES=indices, OUTPUT=tmp_path / "i.tif"
        )
        assert done.returncode == 0, done.stderr
        assert band_names(tmp_path / "i.tif") == ["NGRDI", "ExG_raw"]


def test_bad_input_fails_the_batch_with_a_message(tmp_path, installed, stripes):
    done = in_batch(
        installed, "vegetationindices", INPUT=stripes["INPUT"], INDICES="NDVI", OUTPUT=tmp_path / "out/i.tif"
    )
    assert done.returncode != 0
    assert "needs a nir band" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.glob("out/*"))


def test_a_missing_package_is_named(tmp_path, installed, stripes):
    (tmp_path / "numba.py").write_text("raise ModuleNotFoundError(\"No module named 'numba'\", name='numba')")
    without = {**installed, "PYTHONPATH": os.pathsep.join([str(tmp_path), installed.get("PYTHONPATH", "")])}
    done = in_batch(without, "his", INPUT=stripes["INPUT"], OUTPUT=tmp_path / "his.tif")
    assert done.returncode != 0
    assert "needs the Python package numba" in done.stderr and "Traceback" not in done.stderr


def test_applying_a_model_needs_no_scikit_learn(tmp_path, installed):
    (tmp_path / "sklearn.py").write_text("raise ModuleNotFoundError(name='sklearn')")
    without = {**installed, "PYTHONPATH": os.pathsep.join([str(tmp_path), installed.get("PYTHONPATH", "")])}
    frozen = shutil.copytree(ROOT / "tests/frozen", tmp_path / "frozen")
    for model in ("species", "biomass", "weeds"):
        flight = {"INPUT": frozen / "mosaic.tif", "HEIGHT": frozen / "height.tif", "OUTPUT_MAP": tmp_path / "map.tif"}
        done = in_batch(without, "applymodel", **flight, MODEL=frozen / f"{model}.swardmodel")
        assert done.returncode == 0, done.stderr


def test_loading_the_provider_imports_nothing_heavy():
    script = (
        "import sys, standalone, qgis.core; standalone.register_package(); before = set(sys.modules);"
        "import swardmap.plugin; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT / "tools", capture_output=True, text=True, check=True
    )
    assert "swardmap.algorithms.provider" in loaded.stdout.split()
    assert not {"numpy", "numba", "sklearn", "matplotlib", "osgeo", "jinja2", "scipy"} & set(loaded.stdout.split())
