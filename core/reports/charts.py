"""The charts that templates call. Each takes plain figures and gives an image's source."""

from .choice_charts import elimination, search
from .class_charts import boxes, components, importance
from .map_charts import map_picture
from .scale_charts import local_variance
from .value_charts import calibration, observed_against_predicted, treatments

__all__ = [
    "boxes",
    "elimination",
    "search",
    "calibration",
    "components",
    "importance",
    "local_variance",
    "map_picture",
    "observed_against_predicted",
    "treatments",
]
