"""The Model: a fitted estimator plus its recipe, and how to use it on a table of objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import SwardMapError, listed
from ..features.columns import is_shape
from ..learning.estimator import VALUE_OUTPUTS, Estimator
from ..learning.predictors.base import require
from ..learning.predictors.googlenet import GoogLeNet
from ..runner import Runner
from ..table import Table
from ..values import Categories, names_at
from .cells import CellRecipe
from .kinds import Kinds, indicator_names, indicators
from .recipe import Recipe
from .weeds import WeedRecipe

# What a model gives each object, and the tool that uses it on a table.
TASKS = {"classes": "Classify objects", "value": "Predict values", "share": "Apply model", "score": "Apply model"}


@dataclass(frozen=True)
class Model:
    task: str
    estimator: Estimator
    method: str
    # A model that was trained on a bare table has none.
    recipe: Recipe | CellRecipe | WeedRecipe | None = None
    not_vegetation: Sequence[str] = ()
    # What a value or share stands for.
    target: str = ""
    # From the mean over a plot to the plot's figures.
    per_plot: Estimator | None = None
    kinds: Kinds = field(default_factory=dict)
    # For a weed model: it tells clean chips from those with an artefact.
    artefacts: Estimator | None = None
    # What validation found, to be said again whenever the model is applied.
    verdict: str = ""
    cautions: Sequence[str] = ()

    def check(self) -> None:
        """Raise InconsistentError unless the parts suit the task."""
        recipe, outputs, per_plot = self.recipe, tuple(self.estimator.outputs), self.per_plot
        channels = recipe.channels if isinstance(recipe, WeedRecipe) else ()
        pooled = len(outputs) == 2 and per_plot is not None and list(per_plot.features) == ["mean"]
        if isinstance(recipe, WeedRecipe) and per_plot is not None:
            networked = tuple(self.estimator.features) == channels and outputs == tuple(per_plot.features) == tuple(
                per_plot.outputs
            )
            suits = self.task == "score" and recipe.image.features == "default" and (networked if channels else pooled)
        elif per_plot is not None:
            suits = self.task == "share" and pooled and tuple(per_plot.outputs) == VALUE_OUTPUTS
            suits = suits and isinstance(recipe, Recipe) and recipe.features == "default"
        elif self.task == "classes":
            suits = len(outputs) > 1 and (recipe is None or isinstance(recipe, Recipe))
        else:
            suits = (
                self.task == "value" and outputs == VALUE_OUTPUTS and (recipe is None or isinstance(recipe, CellRecipe))
            )
        takes_chips = [
            part and isinstance(part.predictor, GoogLeNet) for part in (self.estimator, per_plot, self.artefacts)
        ]
        require(
            {
                "the model's parts": suits and (self.task == "value" or not self.kinds),
                "the classes that are not vegetation": set(self.not_vegetation) <= set(outputs),
                "the network's place": takes_chips[0] == bool(channels) and not any(takes_chips[1:]),
                "the kinds of chip": self.artefacts is None or len(self.artefacts.outputs) == 2,
            }
        )

    @property
    def numeric_features(self) -> list[str]:
        return [name for name in self.estimator.features if name not in indicator_names(self.kinds)]

    def for_task(self, task: str) -> Estimator:
        if self.task != task:
            raise SwardMapError(f"This tool cannot use that kind of model. Use it with “{TASKS[self.task]}”.")
        return self.estimator


def was_measured(features: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The rows that have something to go by. An object with no valid pixel has only a shape, and counts of 0."""
    telling = [not is_shape(name) and not name.endswith(("_count", "_cnt")) for name in names]
    gaps = np.isnan(features)
    return np.asarray(~(gaps[:, telling] if any(telling) and not all(telling) else gaps).all(axis=1))


def classify_table(estimator: Estimator, table: Table) -> Table:
    """The columns `class` and `confidence`."""
    features = table.matrix(estimator.features)
    measured = was_measured(features, estimator.features)
    probabilities = estimator.predict(features)
    codes = np.where(measured, probabilities.argmax(axis=1), -1)
    confidence = np.where(measured, probabilities.max(axis=1).clip(0, 1).round(9), np.nan)
    return Table({"class": names_at(estimator.outputs, codes), "confidence": confidence})


def predict_table(
    estimator: Estimator,
    table: Table,
    runner: Runner,
    kinds: Kinds | None = None,
    categories: Mapping[str, Categories] | None = None,
) -> Table:
    """The estimator's outputs and `outside_training`. With so few features, a row that lacks one gets no value."""
    encoded, unseen = indicators(kinds or {}, categories or {})
    if lacking := [name for name in estimator.features if name not in table and name not in encoded]:
        raise SwardMapError(f"The model needs {listed(lacking)}, which its recipe does not give. Train it again.")
    features = (table | encoded).matrix(estimator.features)
    missing = np.isnan(features).any(axis=1)
    values = np.where(missing[:, None], np.nan, estimator.predict_on(runner, features))
    outside = np.ma.masked_where(missing, estimator.outside(features).any(axis=1) | unseen)
    return Table({**dict(zip(estimator.outputs, values.T)), "outside_training": outside})
