"""A weed model's figures: how it does in each field, against other models, and where its cells are clean."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import listed
from ...learning.scores.ranks import delong, multiclass_auc, ordinal_scores, roc_curve
from ...values import Categories
from .training import Trial

# Below the first a model is little better than chance, which scores 0.5. Below the second it is weak.
USELESS, WEAK = 0.6, 0.7
FEWEST_OF_A_SCORE = 3
CLEAN_BRACKETS = ("under 20 %", "20–40 %", "40–60 %", "60–80 %", "over 80 %")
SUMMARY = ("cells", "auc", "kappa", "weighted_kappa", "misclassification")


class Earlier(NamedTuple):
    """The cells that an earlier run held out."""

    ranks: np.ndarray
    probabilities: np.ndarray
    # The same cell among this run's, or −1.
    cells: np.ndarray


def weed_figures(trial: Trial, at_random: bool, grouping: Categories | None, earlier: Earlier | None) -> dict[str, Any]:
    names, ranks = trial.course.scores.names, trial.course.scores.ranks
    tested = np.isfinite(trial.held_out[:, 0])
    figures = ordinal_scores(ranks[tested], trial.held_out[tested], names)
    figures |= {
        "scores": names,
        "validation": {"by": "random" if at_random else trial.units.kind, "folds": len(trial.course.held_out(False))},
    }
    figures["roc"] = {
        name: roc_curve(ranks[tested] == rank, trial.held_out[tested, rank])
        for rank, name in enumerate(names)
        if 0 < (ranks[tested] == rank).sum() < tested.sum()
    }
    fields = _fields(trial, tested, at_random)
    figures["fields"] = {name: _summary(trial, trial.held_out, rows) for name, rows in fields.items()}
    figures |= _across(figures["fields"])
    by_field = {name: _summary(trial, trial.baseline, rows) for name, rows in fields.items()}
    figures["baseline"] = _summary(trial, trial.baseline, tested) | _across(by_field) | {"fields": by_field}
    figures["baseline"]["delong"] = _tests(names, ranks[tested], trial.held_out[tested], trial.baseline[tested])
    if earlier is not None:
        figures["earlier"] = _against_earlier(trial, tested, earlier)
    if grouping is not None:
        figures["groups"] = {
            name: _group(trial, fields, grouping.codes == code) for code, name in enumerate(grouping.names)
        }
    if (trial.clean_share[tested] < 1).any():
        brackets = (np.nan_to_num(trial.clean_share) * len(CLEAN_BRACKETS) - 1e-9).astype(int)
        figures["clean_shares"] = {
            name: _summary(trial, trial.held_out, brackets == place) for place, name in enumerate(CLEAN_BRACKETS)
        }
    if trial.crossed:
        figures["cross_test"] = {
            taught: {kind: _summary(trial, found[kind], tested) for kind in ("clean", "artefact")}
            for taught, found in trial.crossed.items()
        }
    return figures | {"notes": [*_cautions(figures), *_about_folds(trial)]}


def verdict(figures: dict[str, Any]) -> str:
    fields = "a mean AUC of {mean_field_auc:.2f} ({lowest_field_auc:.2f} to {highest_field_auc:.2f})"
    auc = fields if np.isfinite(figures["mean_field_auc"]) else "an AUC of {auc:.2f}"
    return f"While held out in training, this model had {auc} and a weighted kappa of {{weighted_kappa:.2f}}.".format(
        **figures
    )


def _fields(trial: Trial, tested: np.ndarray, at_random: bool) -> dict[str, np.ndarray]:
    """Which cells each has. One field's blocks are too small to be scored alone, so their folds stand in."""
    if at_random:
        return {}
    if trial.units.kind == "blocks":
        return {f"fold {fold}": rows for fold, rows in enumerate(trial.course.held_out(False), 1)}
    return {
        trial.units.names[field]: tested & (trial.course.fields == field)
        for field in np.unique(trial.course.fields[tested])
    }


def _summary(trial: Trial, probabilities: np.ndarray, rows: np.ndarray) -> dict[str, Any]:
    scores, rows = trial.course.scores, rows & np.isfinite(probabilities[:, 0])
    found = ordinal_scores(scores.ranks[rows], probabilities[rows], scores.names) if rows.any() else {"cells": 0}
    return {name: found.get(name, np.nan) for name in SUMMARY}


def _across(fields: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A field with one score has no AUC."""
    aucs = np.array([field["auc"] for field in fields.values() if np.isfinite(field["auc"])])
    return {
        "mean_field_auc": aucs.mean() if len(aucs) else np.nan,
        "field_auc_error": aucs.std(ddof=1) / np.sqrt(len(aucs)) if len(aucs) > 1 else np.nan,
        "lowest_field_auc": aucs.min() if len(aucs) else np.nan,
        "highest_field_auc": aucs.max() if len(aucs) else np.nan,
    }


def _group(trial: Trial, fields: dict[str, np.ndarray], members: np.ndarray) -> dict[str, Any]:
    own = {
        name: _summary(trial, trial.held_out, rows & members) for name, rows in fields.items() if (rows & members).any()
    }
    return _summary(trial, trial.held_out, members) | _across(own) | {"fields": len(own)}


def _tests(
    names: Sequence[str], ranks: np.ndarray, ours: np.ndarray, theirs: np.ndarray, their_ranks: np.ndarray | None = None
) -> dict[str, dict[str, float]]:
    """Each score against the rest."""
    return {
        name: delong(
            ranks == rank, ours[:, rank], theirs[:, rank], None if their_ranks is None else their_ranks == rank
        )
        for rank, name in enumerate(names)
    }


def _against_earlier(trial: Trial, tested: np.ndarray, earlier: Earlier) -> dict[str, Any]:
    """Paired on the cells that both runs held out, where those are most of them."""
    names, ranks = trial.course.scores.names, trial.course.scores.ranks
    common = (earlier.cells >= 0) & tested[earlier.cells] & (ranks[earlier.cells] == earlier.ranks)
    paired = bool(2 * common.sum() > min(tested.sum(), len(common)))
    ours, theirs = (earlier.cells[common], common) if paired else (tested, np.ones(len(common), bool))
    probabilities = earlier.probabilities[theirs]
    return {
        "paired": paired,
        "cells": theirs.sum(),
        "auc": multiclass_auc(earlier.ranks[theirs], probabilities),
        "delong": _tests(names, ranks[ours], trial.held_out[ours], probabilities, None if paired else earlier.ranks),
    }


def _about_folds(trial: Trial) -> list[str]:
    course, notes = trial.course, []
    ranks, names = course.scores.ranks, course.scores.names
    counts, *in_folds = (
        np.bincount(ranks[(course.fields >= 0) & ~unseen], minlength=len(names))
        for unseen in course.held_out(True)[::-1]
    )
    if rare := [
        name
        for name, count, least in zip(names, counts, np.min(in_folds, axis=0))
        if count and least < FEWEST_OF_A_SCORE
    ]:
        notes.append(
            f"Some fold had hardly any cell with the score {listed(rare)} to learn from. Every score counts alike in "
            "the "
            "AUC, so that lowers it. Score more such cells in other places, or join the score to its neighbour."
        )
    if trial.units_share_ground:
        notes.append("Some of the groups are the same ground, so these figures are too high for a new field.")
    return notes


def _cautions(figures: dict[str, Any]) -> list[str]:
    by, notes = figures["validation"]["by"], []
    auc = figures["auc"] if by == "random" or np.isnan(figures["mean_field_auc"]) else figures["mean_field_auc"]
    where = {"random": "On cells", "blocks": "On ground"}.get(by, "In fields") + " that it has not seen, this model"
    if np.isnan(auc):
        notes.append("The held-out cells all have one score, so the accuracy of this model is unknown.")
    elif auc < USELESS:
        notes.append(
            f"{where} does little or no better than chance (AUC {auc:.2f}, against 0.50). Do not spray by its maps."
        )
    elif auc < WEAK:
        notes.append(f"{where} is weak (AUC {auc:.2f}). Check each new map on the ground before spraying by it.")
    elif not figures["weighted_kappa"] > 0.4:
        notes.append(
            f"{where} puts cells in the right order, but often gives them the wrong score (weighted kappa "
            f"{figures['weighted_kappa']:.2f}). Score some cells in each new field, and train with them."
        )
    if by == "random":
        notes.append(
            "The test cells were drawn at random from among the training ones, so these figures hold for these fields "
            "only. A new field may do much worse: validate by fields to find out."
        )
    elif by == "blocks":
        notes.append(
            "The cells are of one field, so how well the model carries over to another is untested. To find out, give "
            "a mosaic for each field, or the column that names the fields in GROUP_FIELD."
        )
    else:
        if auc >= USELESS and (failed := [name for name, field in figures["fields"].items() if field["auc"] < USELESS]):
            notes.append(
                f"It did not carry over to {listed(failed)}, where the AUC is under {USELESS}. A new field may fail "
                "too."
            )
        if flat := [name for name, field in figures["fields"].items() if np.isnan(field["auc"])]:
            notes.append(f"All cells of {listed(flat)} have one score, so the mean AUC per field leaves that out.")
    if figures["baseline"]["auc"] > figures["auc"] + 0.01:
        notes.append(
            f"A forest on the cells' band means does better (AUC {figures['baseline']['auc']:.2f}, against "
            f"{figures['auc']:.2f})."
        )
    return notes
