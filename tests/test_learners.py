import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import scale

from support import box, column, made, metrics, vector
from swardmap.core.learning.classifiers import CLASSIFIERS
from swardmap.core.learning.classifiers.boosting import _bin, from_boosting
from swardmap.core.learning.classifiers.linear import PENALTY, fit_logistic
from swardmap.core.learning.predictors.affine import Scaling
from swardmap.core.learning.samples import Samples


@pytest.mark.parametrize("present", [[0, 1, 2], [0, 2]])
def test_saved_predictors_equal_scikit_learn(present):
    random = np.random.default_rng(0)
    features = (random.normal(size=(600, 5)) * [1, 10, 100, 0.1, 1] + 50).astype(np.float32)
    classes = np.array(present)[(features[:, 0] + random.normal(size=600)).astype(int) % len(present)]
    scaling, (edges, binned) = Scaling.of(features), _bin(features)
    weights = random.uniform(0.5, 2, 600)
    # With two classes scikit-learn scores only one, which halves the penalty.
    strength = (2 if len(present) == 2 else 1) / (PENALTY * weights.sum())
    logistic = LogisticRegression(C=strength, tol=1e-10).fit(scaling(features), classes, weights)
    boosting = HistGradientBoostingClassifier(max_iter=12).fit(binned, classes)
    for ours, theirs in (
        (
            fit_logistic(Samples(features, classes, 3, classes, weights), 1e-9),
            logistic.predict_proba(scaling(features)),
        ),
        (from_boosting(boosting, edges, 3), boosting.predict_proba(binned)),
    ):
        ours.predictor.check(5, 3)
        np.testing.assert_allclose(ours.predictor.predict(features)[:, present], theirs, atol=1e-4)


def table(tmp_path, features, labels, **more):
    columns = {f"f{place}_mean": values.tolist() for place, values in enumerate(features.T)}
    return vector(
        tmp_path / "t.gpkg",
        [box(i % 40, i // 40, i % 40 + 1, i // 40 + 1) for i in range(len(labels))],
        label=labels,
        **columns,
        **more,
    )


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_every_method_learns_saves_and_classifies(tmp_path, method):
    labels = np.arange(150) % 3
    layer = table(tmp_path, 4 * np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.5, (150, 3)), labels.tolist())
    figures = metrics("trainclassifier", INPUT=layer, METHOD=method, TREES=20, FOLDS=2, OUTPUT_MODEL="TEMPORARY_OUTPUT")
    assert figures["overall_accuracy"] > 0.95
    assert column(made("classify", INPUT=layer, MODEL=figures["results"]["OUTPUT_MODEL"]), "class") == list(
        map(str, labels)
    )


def test_auto_leaves_the_linear_model_when_it_cannot_do_the_job(tmp_path):
    features = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    layer = table(tmp_path, features, (np.hypot(*features.T) < 0.75).astype(int).tolist())
    figures = metrics("trainclassifier", INPUT=layer, METHOD="auto", TREES=20, FOLDS=2)
    assert figures["overall_accuracy"] > 0.85
    assert "it chose: Logistic regression)" not in figures["method_title"]


@pytest.mark.parametrize("with_groups", [False, True])
def test_validation_does_not_leak(tmp_path, with_groups):
    """Each patch has its own look and a class by chance, so only a model that has seen the patch can know it."""
    random = np.random.default_rng(0)
    patch = np.arange(1600) // 10
    features, labels = (
        random.normal(size=(160, 8))[patch] + random.normal(0, 0.1, (1600, 8)),
        random.permutation(160)[patch] % 2,
    )
    # Groups that cut through the patches must not split them either.
    groups = {"group": (np.arange(1600) % 7 + patch).astype(str).tolist()} if with_groups else {}
    layer = table(tmp_path, features, labels.tolist(), label_id=patch.tolist(), **groups)
    assert metrics("trainclassifier", INPUT=layer, TREES=30)["overall_accuracy"] == pytest.approx(0.5, abs=0.1)
    assert (
        cross_val_score(
            RandomForestClassifier(30, random_state=0), features, labels, cv=KFold(5, shuffle=True, random_state=0)
        ).mean()
        > 0.9
    )


def test_exploring_agrees_with_numpy_and_scikit_learn(tmp_path):
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    features = random.normal(size=(90, 4)) @ random.normal(size=(4, 4)) + np.outer(labels, [0, 0, 9, 0])
    figures = metrics("exploreclasses", INPUT=table(tmp_path, features, [["a", "$b$", "_c"][code] for code in labels]))
    pca = PCA().fit(scale(features))
    assert figures["explained_variance"] == pytest.approx(pca.explained_variance_ratio_, abs=1e-6)
    np.testing.assert_allclose(np.abs(list(figures["loadings"].values())), np.abs(pca.components_.T), atol=1e-5)
    assert next(iter(figures["boxes"])) == "f2_mean"
    found = figures["boxes"]["f2_mean"]["a"]
    assert [found["q1"], found["median"], found["q3"]] == pytest.approx(
        np.percentile(features[labels == 0, 2], [25, 50, 75])
    )
