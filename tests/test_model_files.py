import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from qgis.core import QgsProcessingException

import frozen_models
from frozen_models import FOLDER, TRAINING
from standalone import ROOT
from support import made
from swardmap.core.recipes import model_file
from swardmap.core.recipes.predictor_file import PREDICTORS


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Copies, because QGIS leaves statistics beside what it opens."""
    for name in ("MOSAIC", "HEIGHT", "PLOTS"):
        monkeypatch.setattr(frozen_models, name, shutil.copy(getattr(frozen_models, name), tmp_path))


@pytest.mark.parametrize("name", sorted({*TRAINING, *(path.stem for path in FOLDER.glob("*.swardmodel"))}))
def test_models_saved_on_debian_predict_the_same_here(inputs, name):
    if name == "weeds_googlenet":
        pytest.importorskip("torchvision")
    found = frozen_models.predictions(FOLDER / f"{name}.swardmodel")
    for column, expected in json.loads((FOLDER / f"{name}.json").read_text()).items():
        assert found[column] == pytest.approx(expected, abs=1e-4), column


def test_every_kind_of_predictor_is_frozen():
    manifests = "".join(zipfile.ZipFile(path).read("manifest.json").decode() for path in FOLDER.glob("*.swardmodel"))
    assert [kind for kind in PREDICTORS if f'"kind": "{kind}"' not in manifests] == []


def rewritten(path, change):
    with zipfile.ZipFile(FOLDER / "random_forest.swardmodel") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_damaged_foreign_and_newer_files_get_a_message(tmp_path, inputs, monkeypatch):
    def refused(path, message):
        with pytest.raises(QgsProcessingException, match=message):
            made("classify", INPUT=frozen_models.PLOTS, MODEL=path)

    path = tmp_path / "m.swardmodel"
    for content in ((FOLDER / "random_forest.swardmodel").read_bytes()[:-40], b"", b"a text file"):
        path.write_bytes(content)
        refused(path, "not a SwardMap model, or is damaged")
    refused(rewritten(path, lambda _, content: content.replace(b'"version": 1', b'"version": 9')), "newer SwardMap")
    refused(rewritten(path, lambda _, content: content.replace(b"'<f8'", b"'|O' ")), "not a whole array of numbers")
    refused(
        rewritten(path, lambda name, content: content[:-4] + b"\xff\xff\xff\x7f" if "feature." in name else content),
        "out of range",
    )
    refused(FOLDER / "calibration.swardmodel", "Use it with “Predict values”")
    monkeypatch.setattr(model_file, "LARGEST_UNPACKED", 100)
    refused(FOLDER / "random_forest.swardmodel", "unpacks to more than")


@pytest.mark.parametrize("target", ["formulas", "models"])
def test_a_short_fuzzing_run(target):
    done = subprocess.run([sys.executable, ROOT / "tools/fuzz.py", target, "1500"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    accepted, refused = (int(word) for word in done.stdout.split() if word.isdigit())
    assert accepted > 20 and refused > 500
