"""The learners by name. Listing them loads nothing heavy."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .samples import Learner


class Method(NamedTuple):
    title: str
    module: str
    learner: str


class Tuning(NamedTuple):
    trees: int = 500
    seed: int = 0
    # Whether to try the values in the learner's `grid`.
    search: bool = False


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

HEIGHT_FORMS = ("height", "log_height", "height_origin")
REGRESSORS = {
    "auto": "The simplest method that does well on inner folds",
    "neural_network": "Neural network",
    "svr": "Support vector regression",
    "random_forest": "Random forest",
    "linear": "The best linear model",
    "ridge": "A line on all features",
    "height_origin": "A line on height, through the origin",
    "height": "A line on height",
    "log_height": "A line on the logarithm of height",
}


def make_learner(name: str, tuning: Tuning) -> Learner:
    method = CLASSIFIERS[name]
    learner: Learner = getattr(import_module(f".{method.module}", __package__), method.learner)(tuning)
    if tuning.search and hasattr(learner, "grid"):
        from .searching import GridSearch

        return GridSearch(learner)
    return learner
