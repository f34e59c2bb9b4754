"""How well predicted values agree with observed ones, and the statistics of a fitted line."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import stdtr

from ..folds import Units, describe_folds
from .bootstrap import bootstrap_interval


def regression_scores(observed: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """`r2` is 1 − SSE/SST. `slope` and `intercept` are those of observed against predicted."""
    errors, line = predicted - observed, line_statistics(predicted, observed)
    with np.errstate(invalid="ignore", divide="ignore"):
        r2 = 1 - np.mean(errors**2) / np.var(observed)
    return {
        "r2": r2,
        "rmse": np.sqrt(np.mean(errors**2)),
        "mae": np.mean(np.abs(errors)),
        "bias": np.mean(errors),
        "squared_correlation": line["r2"],
        "slope": line["slope"],
        "intercept": line["intercept"],
    }


def describe_validation(observed: np.ndarray, predicted: np.ndarray, units: Units, folds: np.ndarray) -> dict[str, Any]:
    """The figures of out-of-fold predictions."""
    figures = regression_scores(observed, predicted)
    errors = predicted - observed
    figures["r2_interval"] = bootstrap_interval(
        lambda rows: 1 - np.mean(errors[rows] ** 2) / np.var(observed[rows]), units.codes
    )
    figures["mae_interval"] = bootstrap_interval(lambda rows: np.abs(errors[rows]).mean(), units.codes)
    figures["validation"] = describe_folds(units, folds, "mae", np.abs(errors))
    figures["observed"], figures["predicted"], figures["notes"] = observed, predicted, []
    if not figures["r2"] > 0:
        figures["notes"].append(
            "On samples it has not seen, this model does no better than always answering the mean. Do not use it."
        )
    elif figures["r2_interval"] and figures["r2_interval"][0] <= 0:
        figures["notes"].append(
            "The interval of R² includes 0, so this model may be no better than always answering the mean."
        )
    return figures


def line_statistics(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Least squares of y on x. The BIC is R's, which counts the variance as a parameter."""
    count, freedom = len(x), np.float64(len(x) - 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        x_squares, y_squares = np.sum((x - x.mean()) ** 2), np.sum((y - y.mean()) ** 2)
        slope = np.sum((x - x.mean()) * (y - y.mean())) / x_squares
        intercept = y.mean() - slope * x.mean()
        squares = np.sum((y - intercept - slope * x) ** 2)
        variance = squares / freedom
        slope_error, intercept_error = (
            np.sqrt(variance / x_squares),
            np.sqrt(variance * (1 / count + x.mean() ** 2 / x_squares)),
        )
        tests = {
            "slope": slope / slope_error,
            "slope_against_1": (slope - 1) / slope_error,
            "intercept": intercept / intercept_error,
        }
        return {
            **{"n": count, "slope": slope, "intercept": intercept, "r2": 1 - squares / y_squares},
            **{"slope_error": slope_error, "intercept_error": intercept_error, "variance": variance},
            **{"x_mean": x.mean(), "x_squares": x_squares},
            **{f"t_{name}": t for name, t in tests.items()},
            **{f"p_{name}": 2 * stdtr(freedom, -abs(t)) for name, t in tests.items()},
            "f": tests["slope"] ** 2,
            "bic": count * (np.log(2 * np.pi * squares / count) + 1) + 3 * np.log(count),
        }
