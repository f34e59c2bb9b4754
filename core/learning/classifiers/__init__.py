"""The classifiers by name. Listing them loads nothing heavy.

To add one, write its learner in this folder and give it a line below. Dialogs, tuning and comparing then have it.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..samples import Learner
    from ..tuning import Tuning


class Method(NamedTuple):
    title: str
    module: str
    learner: str


CLASSIFIERS = {
    "random_forest": Method("Random forest", "forest", "RandomForest"),
    "svm": Method("Support vector machine", "classic", "SupportVectors"),
    "knn": Method("Nearest neighbours", "classic", "NearestNeighbours"),
    "decision_tree": Method("Decision tree", "classic", "DecisionTree"),
    "bayes": Method("Normal Bayes", "bayes", "NormalBayes"),
    "boosting": Method("Gradient boosting", "boosting", "Boosting"),
    "linear": Method("Logistic regression", "linear", "Logistic"),
    "blend": Method("Logistic regression and gradient boosting", "ensembles", "Blend"),
    "auto": Method("The best method on inner folds", "ensembles", "Auto"),
}


def make_learner(name: str, tuning: Tuning) -> Learner:
    method = CLASSIFIERS[name]
    learner: Learner = getattr(import_module(f".{method.module}", __package__), method.learner)(tuning)
    if tuning.search and hasattr(learner, "grid"):
        from ..searching import GridSearch

        return GridSearch(learner)
    return learner
