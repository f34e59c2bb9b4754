"""From cover to the dry-matter share, by a straight line through the harvested frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..errors import SwardMapError
from ..learning.estimator import VALUE_OUTPUTS, Estimator
from ..learning.predictors.intervals import COVERAGE, UNBOUNDED, Line
from ..learning.scores.values import line_statistics, regression_scores
from ..values import Categories

FEWEST_FRAMES = 4


def calibrate(
    cover: np.ndarray, weighed: np.ndarray, column: str, ids: Sequence[object], cuts: Categories
) -> tuple[Estimator, dict[str, Any]]:
    """The figures' `r2`, `rmse` and `mae` are those of leaving one frame out. `fit_r2` is the line's own."""
    if np.ptp(cover) == 0:
        raise SwardMapError(f"Every harvested frame has the same “{column}”, so no line can be fitted.")
    line, is_share = line_statistics(cover, weighed), bool(weighed.max() <= 1)
    count, centre = len(cover), line["x_mean"]
    spread = (
        stdtrit(count - 2, (1 + COVERAGE) / 2) ** 2
        * line["variance"]
        * np.array([1 + 1 / count, 1 / line["x_squares"]])
    )
    bounds = np.array([0, 1 if is_share else UNBOUNDED], float)
    predictor = Line(np.array([line["intercept"], line["slope"]]), np.append(spread, centre), bounds)
    left_out = np.clip(leave_one_out(cover, weighed), *bounds)
    along = np.linspace(cover.min(), cover.max(), 40)
    fitted = line["intercept"] + line["slope"] * along
    band = stdtrit(count - 2, 0.975) * np.sqrt(
        line["variance"] * (1 / count + (along - centre) ** 2 / line["x_squares"])
    )
    errors = left_out - weighed
    figures = {
        **regression_scores(weighed, left_out),
        **{"slope": line["slope"], "intercept": line["intercept"], "fit_r2": line["r2"], "p_value": line["p_slope"]},
        **{"line": line, "cover": column, "is_share": is_share},
        "band": {"cover": along, "fitted": fitted, "lower": fitted - band, "upper": fitted + band},
        "frames": {"id": ids, "cut": cuts.cells, "cover": cover, "weighed": weighed, "left_out": left_out},
        "cuts": {
            name: {"frames": rows.sum(), "bias": errors[rows].mean(), "rmse": np.sqrt(np.mean(errors[rows] ** 2))}
            for name, rows in ((name, cuts.codes == code) for code, name in enumerate(cuts.names))
        },
    }
    return Estimator.around(predictor, cover[:, None].astype(np.float32), [column], VALUE_OUTPUTS), figures


def leave_one_out(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each point's value on the line through the others, or their mean where they have no line."""
    line = line_statistics(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        free = 1 - 1 / len(x) - (x - x.mean()) ** 2 / line["x_squares"]
        on_line = y - (y - line["intercept"] - line["slope"] * x) / free
    return np.where(free > 1e-9, on_line, (y.sum() - y) / (len(y) - 1))
