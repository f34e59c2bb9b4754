"""The charts that templates call. Each takes plain figures and gives an image's source."""

from .choice_charts import elimination, search
from .class_charts import boxes, components, importance
from .map_charts import map_picture
from .regression_charts import against_features
from .scale_charts import local_variance
from .value_charts import calibration, observed_against_predicted, treatments
from .weed_charts import field_aucs, losses, roc

__all__ = [
    "against_features",
    "boxes",
    "calibration",
    "components",
    "elimination",
    "field_aucs",
    "importance",
    "local_variance",
    "losses",
    "map_picture",
    "observed_against_predicted",
    "roc",
    "search",
    "treatments",
]
