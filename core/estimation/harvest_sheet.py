"""Weighed shares, and joining a harvest sheet to the frames that were cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError, listed
from ..flight_names import match_flights
from ..joining import match_rows
from ..table import Table
from ..values import Categories, name_key, name_of, names_at


def weighed_shares(table: Table, target: str, totals: Sequence[str]) -> np.ndarray:
    """The target over the sum of the totals, or the target itself without them. A row with a gap has none."""
    for name in (target, *totals):
        if (table[name] < 0).any():
            row = int(np.argmax(table[name] < 0))
            raise SwardMapError(
                f"“{name}” is {table[name][row]:g} in row {row + 1}. Correct it, or leave the cell empty."
            )
    if not totals:
        return table[target]
    total = np.sum([table[name] for name in totals], axis=0)
    shares = table[target] / np.where(total > 0, total, np.nan)
    if (shares > 1 + 1e-6).any():
        raise SwardMapError(
            f"In row {np.argmax(shares > 1 + 1e-6) + 1}, “{target}” is more than the sum of {listed(totals)}. "
            "TOTAL_FIELDS must add up to the whole sample, with the target's own part."
        )
    return np.asarray(np.minimum(shares, 1))


def require_shares(values: np.ndarray, target: str) -> None:
    if (values > 1).any():
        row = int(np.argmax(values > 1))
        raise SwardMapError(
            f"“{target}” is {values[row]:g} in row {row + 1}, but a share runs from 0 to 1. Write per cents with "
            "their % sign, or for weights give the columns of the whole sample in TOTAL_FIELDS."
        )


@dataclass(frozen=True)
class Joined:
    # For each frame, its row in the sheet or −1.
    rows: np.ndarray
    notes: list[str]


def join_sheet(
    frame_ids: Sequence[object], sheet_ids: Sequence[object], cuts: tuple[Categories, Categories] | None
) -> Joined:
    """By id and, with `cuts`, by the frames' flight and the sheet's cut."""
    spelled: dict[tuple[str, str], str] = {}

    def keys(ids: Sequence[object], cut_names: Sequence[object]) -> list[tuple[str, str] | None]:
        found: list[tuple[str, str] | None] = []
        for name, cut in zip(map(name_of, ids), cut_names):
            found.append(None if name is None else (name_key(name), str(cut or "")))
            if found[-1] is not None:
                spelled.setdefault(found[-1], f"{name} ({cut})" if cut else str(name))
        return found

    frame_cuts, sheet_cuts = [""] * len(frame_ids), [""] * len(sheet_ids)
    if cuts is not None:
        flights, in_sheet = cuts
        places = match_flights(in_sheet.names, flights.names, by_position=False)
        as_flights = [flights.names[place] if place >= 0 else name for name, place in zip(in_sheet.names, places)]
        frame_cuts, sheet_cuts = flights.cells.tolist(), names_at(as_flights, in_sheet.codes).tolist()
    matches = match_rows(keys(frame_ids, frame_cuts), keys(sheet_ids, sheet_cuts))
    hint = "" if cuts else " If they are of several cuts, give HARVEST_FLIGHT_FIELD."
    problems = {
        "Not in the harvest sheet: {}.": matches.unmatched_left,
        "In the harvest sheet, but not among the frames: {}.": matches.unmatched_right,
        "More than once among the frames, and so left out: {}." + hint: matches.duplicate_left,
        "More than once in the harvest sheet, and so left out: {}." + hint: matches.duplicate_right,
    }
    notes = [text.format(listed((spelled[key] for key in found), 40)) for text, found in problems.items() if found]
    return Joined(matches.rows, notes)
