"""The charts that templates call. Each takes plain figures and gives an image's source."""

from .class_charts import boxes, components, importance
from .map_charts import map_picture
from .value_charts import calibration, observed_against_predicted, treatments

__all__ = [
    "boxes",
    "calibration",
    "components",
    "importance",
    "map_picture",
    "observed_against_predicted",
    "treatments",
]
