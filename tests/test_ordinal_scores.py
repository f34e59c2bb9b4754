"""The worked examples were computed with pROC and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from swardmap.core.learning.ordinal import Link, Ranks, median_of_chips
from swardmap.core.learning.scores.ranks import delong, multiclass_auc, ordinal_scores, roc_curve, weighted_kappa

FIRST = np.array([0.1, 0.4, 0.35, 0.8, 0.2, 0.8, 0.65, 0.9, 0.5, 0.3])
SECOND = np.array([0.2, 0.3, 0.6, 0.7, 0.5, 0.4, 0.9, 0.6, 0.55, 0.1])
POSITIVE = np.arange(10) >= 5


def test_hand_and_till():
    probabilities = [(7, 2, 1), (4, 4, 2), (2, 5, 3), (3, 6, 1), (5, 3, 2), (1, 5, 4), (2, 2, 6), (3, 4, 3)]
    assert multiclass_auc(np.array([0, 0, 0, 1, 1, 1, 2, 2]), np.array(probabilities) / 10) == pytest.approx(
        0.787037, abs=1e-6
    )


def test_delong():
    paired, unpaired = delong(POSITIVE, FIRST, SECOND), delong(POSITIVE, FIRST, SECOND, POSITIVE)
    assert paired == pytest.approx({"auc": 0.78, "other_auc": 0.54, "statistic": 1.575677, "p": 0.115100}, abs=1e-6)
    assert [unpaired[name] for name in ("statistic", "degrees_of_freedom", "p")] == pytest.approx(
        [0.907115, 17.063394, 0.376979], abs=1e-6
    )
    assert delong(POSITIVE, FIRST, FIRST)["p"] == 1


def test_weighted_kappa():
    matrix = np.array([[10, 2, 1], [3, 12, 2], [0, 4, 6]])
    observed, predicted = np.divmod(np.repeat(np.arange(9), matrix.ravel()), 3)
    figures = ordinal_scores(observed, np.eye(3)[predicted], "abc")
    found = [figures["kappa"], weighted_kappa(matrix, 1), figures["weighted_kappa"]]
    assert found == pytest.approx([0.536232, 0.594384, 0.662162], abs=1e-6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(3, 6))
def test_against_scikit_learn_with_ties_and_an_absent_score(seed, count):
    random = np.random.default_rng(seed)
    ranks, probabilities = np.arange(40) % count, random.multinomial(8, [1 / count] * count, 40) / 8
    assert multiclass_auc(ranks, probabilities) == pytest.approx(roc_auc_score(ranks, probabilities, multi_class="ovo"))
    curve = roc_curve(ranks == 0, probabilities[:, 0])
    area = np.diff(curve["false_positives"]) @ (curve["true_positives"][1:] + curve["true_positives"][:-1]) / 2
    assert [curve["auc"], area] == pytest.approx([roc_auc_score(ranks == 0, probabilities[:, 0])] * 2, abs=1e-3)
    ranks[ranks == 1] = 0
    expected = cohen_kappa_score(ranks, probabilities.argmax(axis=1), labels=range(count), weights="quadratic")
    assert ordinal_scores(ranks, probabilities, "abcdef"[:count])["weighted_kappa"] == pytest.approx(expected)


def test_a_cell_gets_the_median_of_its_chips():
    assert median_of_chips(np.eye(5)[[0, 0, 1, 3, 4, 4, 4]]).tolist() == [0, 0, 0, 1, 0]


def test_an_overconfident_link_is_softened_to_its_hit_rate():
    ranks, sure = np.array([0] * 80 + [1] * 20), np.tile([0.999, 0.001], (100, 1))
    assert Link.unchanged(2).softened(ranks, sure).predictor.predict(sure)[0] == pytest.approx([0.8, 0.2], abs=1e-3)


def test_balancing_gives_a_rare_score_its_share():
    ranks = np.array([0] * 90 + [2] * 10)
    links = (Ranks.of(ranks, 3, balanced).link(np.full(100, 0.1)) for balanced in (False, True))
    plain, balanced = (link.predictor.predict(np.array([[0.1]]))[0] for link in links)
    assert [*plain, *balanced] == pytest.approx([0.9, 0, 0.1, 0.5, 0, 0.5], abs=2e-3)
