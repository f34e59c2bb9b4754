"""The wetland and crop studies' classifiers, tuning, comparison and feature selection."""

import json

import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from standalone import profile_with_plugin
from support import box, column, in_batch, made, metrics, point, run, vector
from swardmap.core.learning.classifiers.bayes import NormalBayes
from swardmap.core.learning.samples import Samples
from swardmap.core.learning.tuning import Tuning

TEMPORARY = "TEMPORARY_OUTPUT"


def table(path, columns, labels):
    squares = [box(i % 20, i // 20, i % 20 + 1, i // 20 + 1) for i in range(len(labels))]
    return vector(path, squares, label=list(labels), **columns)


def named(features):
    return {f"f{place}_mean": values for place, values in enumerate(features.T.astype(float))}


def test_the_worked_example_of_normal_bayes():
    points = np.array([(1, 2), (2, 3), (3, 3), (2, 1), (6, 5), (8, 9), (9, 6), (5, 8), (7, 7)], np.float32)
    classes = np.repeat([0, 1], [4, 5])
    predictor = NormalBayes(Tuning()).fit_here(Samples(points, classes, 2, classes, np.ones(9))).predictor
    (posterior,) = predictor.predict(np.array([[4, 4]], np.float32))
    assert posterior[0] == pytest.approx(0.815758, abs=1e-6)
    assert 2 * np.log(posterior[0] / posterior[1]) == pytest.approx(9.032581 - 6.056853, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("method", ["svm", "knn", "decision_tree", "bayes"])
def test_saved_classifiers_predict_what_scikit_learn_does(tmp_path, method, classes):
    random = np.random.default_rng(classes)
    labels = np.arange(600) % classes
    features = ((random.normal(size=(600, 4)) + 0.8 * np.eye(4)[labels]) * [1, 100, 0.01, 5]).astype(np.float32)
    theirs = {
        "svm": make_pipeline(StandardScaler(), SVC(C=10, gamma=0.25)),
        "knn": make_pipeline(StandardScaler(), KNeighborsClassifier(5)),
        "decision_tree": DecisionTreeClassifier(random_state=0),
        "bayes": make_pipeline(StandardScaler(), QuadraticDiscriminantAnalysis(priors=[1 / classes] * classes)),
    }[method].fit(features[:400].astype(float), labels[:400])
    training = table(tmp_path / "train.gpkg", named(features[:400]), labels[:400].tolist())
    model = run("trainclassifier", INPUT=training, METHOD=method, FOLDS=0, OUTPUT_MODEL=TEMPORARY)["OUTPUT_MODEL"]
    ours = column(
        made("classify", INPUT=table(tmp_path / "new.gpkg", named(features[400:]), [0] * 200), MODEL=model), "class"
    )
    differing = (np.array(ours, int) != theirs.predict(features[400:].astype(float))).sum()
    # Normal Bayes divides its covariances by n − 1, as scikit-learn does only in its older versions.
    assert differing <= (2 if method == "bayes" else 0)


@pytest.fixture
def noise(tmp_path):
    random = np.random.default_rng(0)
    return table(tmp_path / "noise.gpkg", named(random.normal(size=(120, 200))), (random.permutation(120) % 2).tolist())


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("selectfeatures", {"TREES": 10}),
        ("selectfeatures", {"METHOD": "knn"}),
        ("trainclassifier", {"METHOD": "svm", "TUNE": True}),
    ],
)
def test_choosing_among_noise_reports_chance(noise, algorithm, settings):
    assert metrics(algorithm, INPUT=noise, FOLDS=3, **settings)["overall_accuracy"] == pytest.approx(0.5, abs=0.12)


@pytest.fixture
def signal(tmp_path):
    """The class is the quadrant of two features among twelve."""
    random = np.random.default_rng(0)
    columns = named(random.normal(size=(240, 10)))
    columns |= {
        "NDVI_mean": random.choice([-1, 1], 240) + random.normal(0, 0.2, 240),
        "area": random.choice([1, 3], 240) + random.normal(0, 0.2, 240),
    }
    labels = ((columns["NDVI_mean"] > 0) + 2 * (columns["area"] > 2)).tolist()
    return table(tmp_path / "signal.gpkg", columns, labels), columns, labels


@pytest.mark.parametrize("method", ["random_forest", "svm"])
def test_elimination_finds_the_features_that_matter(tmp_path, signal, method):
    layer, columns, labels = signal
    figures = metrics("selectfeatures", INPUT=layer, METHOD=method, TREES=15, FOLDS=2, OUTPUT_MODEL=TEMPORARY)
    assert set(figures["selected"]) == set(figures["ranking"][:2]) == {"NDVI_mean", "area"}
    assert sorted(figures["ranking"]) == sorted(columns) and figures["overall_accuracy"] > 0.97
    only_those = table(tmp_path / "two.gpkg", {name: columns[name] for name in figures["selected"]}, labels)
    assert column(made("classify", INPUT=only_those, MODEL=figures["results"]["OUTPUT_MODEL"]), "class") == list(
        map(str, labels)
    )


def test_methods_and_families_side_by_side(signal):
    figures = metrics("compareclassifiers", INPUT=signal[0], TREES=30, FOLDS=3)
    assert list(figures["methods"]) == ["random_forest", "svm", "knn", "decision_tree", "bayes"]
    stages = {family: stage["methods"]["bayes"]["overall_accuracy"] for family, stage in figures["families"].items()}
    assert stages == pytest.approx({"spectral": 0.25, "index": 0.5, "geometry": 1}, abs=0.12)
    alone = metrics("trainclassifier", INPUT=signal[0], METHOD="knn", FOLDS=3)
    assert figures["methods"]["knn"]["confusion_matrix"] == alone["confusion_matrix"]


def test_test_points_take_the_features_of_their_objects_and_are_not_trained_on(tmp_path, signal):
    layer, _, labels = signal
    wrong_once = [(labels[0] + 1) % 4, *labels[1:20]]
    points = vector(tmp_path / "points.gpkg", [point(x + 0.5, 0.5) for x in range(20)], **{"class": wrong_once})
    figures = metrics("compareclassifiers", INPUT=layer, TEST=points, METHOD="decision_tree")
    assert (figures["overall_accuracy"], sum(figures["samples"].values())) == (0.95, 220)


def test_the_stratified_split_with_a_heat_map(signal):
    figures = metrics("trainclassifier", INPUT=signal[0], METHOD="svm", TUNE=True, VALIDATION="split")
    assert np.sum(figures["confusion_matrix"]["counts"], axis=1).tolist() == [
        round(0.3 * n) for n in np.bincount(signal[2]).tolist()
    ]
    assert np.shape(figures["search"]["scores"]) == (5, 7) and "Grid search" in figures["page"]


def test_the_forest_on_the_urban_test_file(data):
    files = {"INPUT": data / "urban-objects/training.csv", "TEST": data / "urban-objects/testing.csv"}
    assert (
        metrics("compareclassifiers", **files, CLASS_FIELD="class", METHOD="random_forest")["overall_accuracy"] >= 0.79
    )


def test_both_bundled_models_in_batch_on_real_swards(tmp_path, data):
    environment, swards = profile_with_plugin(tmp_path / "profile"), data / "swards"
    jobs = {
        "wetlandvegetation": {
            "LABELS": swards / "labels.gpkg",
            "GROUP_FIELD": "visit",
            "OUTPUT_MAP": tmp_path / "map.tif",
        },
        "cropparcels": {
            "PARCELS": swards / "quadrats.gpkg",
            "CLASS_FIELD": "region",
            "OUTPUT": tmp_path / "parcels.gpkg",
        },
    }
    for name, parameters in jobs.items():
        done = in_batch(
            environment, name, INPUT=swards / "swards.tif", **parameters, OUTPUT_METRICS=tmp_path / f"{name}.json"
        )
        assert done.returncode == 0, done.stderr
    wetland = json.loads((tmp_path / "wetlandvegetation.json").read_text())
    assert wetland["validation"]["by"] == "groups" and wetland["overall_accuracy"] > wetland["commonest_class_accuracy"]
    assert json.loads((tmp_path / "cropparcels.json").read_text())["validation"]["by"] == "split"
    assert len(column(tmp_path / "parcels.gpkg", "class")) == 74
    assert set(column(tmp_path / "parcels.gpkg", "class")) <= {"NSW", "Tas", "Vic", "WA"}
