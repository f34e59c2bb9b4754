import json
import zipfile

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier

from support import Log, box, class_names, column, made, raster, run, vector
from swardmap.core.learning.classifiers.forest import trees_of
from swardmap.core.learning.folds import choose_units, deal_folds
from swardmap.core.learning.predictors.trees import Trees
from swardmap.core.learning.scores.classes import classification_scores, confusion_matrix
from swardmap.core.values import Categories


@pytest.fixture
def objects(tmp_path):
    """A row of squares whose class shows in `green_mean`, among columns that are no features."""
    random = np.random.default_rng(0)
    codes = np.arange(120) % 3
    return vector(
        tmp_path / "objects.gpkg",
        [box(i, 0, i + 1, 1) for i in range(120)],
        segment_id=range(120),
        label=[None if i >= 117 else ["<b>x</b>", "grass", "trèfle"][code] for i, code in enumerate(codes)],
        code=codes.tolist(),
        rep=[f"R{i // 30}" for i in range(120)],
        green_mean=[None if i == 119 else float(code + random.normal(0, 0.1)) for i, code in enumerate(codes)],
        green_std=[None if i == 119 or i % 10 == 0 else random.random() for i in range(120)],
        area=[1.0] * 120,
        confidence=(codes / 3).tolist(),
    )


def train(tmp_path, layer, log=None, **more):
    outputs = {"OUTPUT_MODEL": tmp_path / "m.swardmodel", "OUTPUT_METRICS": tmp_path / "m.json"}
    results = run("trainclassifier", log, **{"INPUT": layer, "CLASS_FIELD": "label", "TREES": 30, **outputs, **more})
    return results, json.loads((tmp_path / "m.json").read_text())


def test_train_report_and_classify(tmp_path, objects):
    results, figures = train(tmp_path, objects, GROUP_FIELD="rep", OUTPUT_REPORT=tmp_path / "r.html")
    assert results["OVERALL_ACCURACY"] == figures["overall_accuracy"] == results["KAPPA"] == 1
    assert figures["f1"] == {"<b>x</b>": 1, "grass": 1, "trèfle": 1}
    assert list(figures["importance"]) == ["green_mean", "green_std", "area"]
    assert [fold["groups"] for fold in figures["validation"]["folds"]] == [["R0"], ["R1"], ["R2"], ["R3"]]
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>x</b>" not in page and "Confusion matrix" in page
    assert "http" not in page

    grid = raster(tmp_path / "grid.tif", np.ones((2, 120), np.uint8))
    classified = made("classify", INPUT=objects, MODEL=results["OUTPUT_MODEL"])
    made("classmap", INPUT=classified, REFERENCE=grid, OUTPUT=tmp_path / "map.tif")
    expected = [["<b>x</b>", "grass", "trèfle"][i % 3] for i in range(119)]
    assert column(classified, "class") == [*expected, None]
    assert all(0.5 < value <= 1 for value in column(classified, "confidence")[:-1])
    assert class_names(tmp_path / "map.tif").tolist() == [[*expected, ""], [""] * 120]


def test_without_groups_the_folds_are_blocks_of_ground(tmp_path, objects):
    assert train(tmp_path, objects)[1]["validation"]["by"] == "blocks"


def test_validation_can_be_turned_off(tmp_path, objects):
    log = Log()
    results, figures = train(tmp_path, objects, log, FOLDS=0, OUTPUT_REPORT=tmp_path / "r.html")
    assert results["OVERALL_ACCURACY"] is None and "overall_accuracy" not in figures
    assert "accuracy of this model is unknown" in log.text


def test_the_model_is_the_same_file_on_any_number_of_threads(tmp_path, objects, monkeypatch):
    files = []
    for threads in "13":
        monkeypatch.setenv("SWARDMAP_THREADS", threads)
        train(tmp_path, objects, TREES=120, FOLDS=0)
        files.append((tmp_path / "m.swardmodel").read_bytes())
    assert files[0] == files[1]
    assert all(name.endswith((".json", ".npy")) for name in zipfile.ZipFile(tmp_path / "m.swardmodel").namelist())


def test_missing_features_are_named(tmp_path, objects):
    model = train(tmp_path, objects)[0]["OUTPUT_MODEL"]
    with pytest.raises(QgsProcessingException, match="needs the columns green_mean, green_std"):
        made("classify", INPUT=vector(tmp_path / "bare.gpkg", [box(0, 0, 1, 1)], area=[1.0]), MODEL=model)


def test_the_forest_on_the_urban_objects(tmp_path, data):
    model = train(tmp_path, data / "urban-objects/training.csv", CLASS_FIELD="class", TREES=500, FOLDS=0)[0][
        "OUTPUT_MODEL"
    ]
    classified = made("classify", INPUT=data / "urban-objects/testing.csv", MODEL=model)
    truth = [name.strip() for name in column(classified, "input_class")]
    assert metrics.accuracy_score(truth, column(classified, "class")) >= 0.79


@pytest.mark.parametrize("seed", range(3))
def test_flat_trees_predict_what_scikit_learn_does(seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(3000, 6)).round(1 + 3 * seed).astype(np.float32)
    classes = (features[:, 0] + random.normal(size=3000) > 0) + 2 * (features[:, 1] > 1)
    forest = RandomForestClassifier(15, min_samples_leaf=1 + seed, random_state=seed).fit(features[:400], classes[:400])
    trees = Trees.of(trees_of(forest, 4, 15))
    trees.check(6, 4)
    np.testing.assert_allclose(trees.predict(features), forest.predict_proba(features), atol=1e-12)


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    reference = random.choice(3, 200, p=[0.6, 0.3, 0.1])
    predicted = np.where(random.random(200) < 0.6, reference, 2)
    scores = classification_scores(confusion_matrix(reference, predicted, 3), "abc")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(reference, predicted)
    np.testing.assert_array_equal(scores["confusion_matrix"]["counts"], metrics.confusion_matrix(reference, predicted))
    assert scores["kappa"] == pytest.approx(metrics.cohen_kappa_score(reference, predicted))
    for name, expected in {"users_accuracy": precision, "producers_accuracy": recall, "f1": f1}.items():
        assert list(scores[name].values()) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_a_patch_is_never_split_across_folds(seed):
    random = np.random.default_rng(seed)
    patches = random.integers(0, 60, 500)
    groups = Categories.of(random.integers(0, 9, 500)) if seed % 2 else None
    units = choose_units(500, 5, groups, Categories.of(patches), random.random((500, 2)))
    folds = deal_folds(units.codes, patches % 3, 5)
    assert len(set(folds)) == 5
    assert len(set(zip(patches, folds))) == len(set(patches))
