"""Adding the columns of a field book to numbered plots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from .errors import SwardMapError, listed
from .joining import match_rows
from .runner import Runner
from .table import Table, unique_names
from .values import NotNumbersError, name_key, name_of, numbers

# Beyond this a float loses digits, as it would of a barcode.
LARGEST_EXACT = 2**53


def join_field_book(plots: Table, book: Mapping[str, Sequence[object]], id_column: str, runner: Runner) -> Table:
    """The plots, followed by the book's columns. Those are empty for a plot without exactly one row."""
    rows = _rows_of_plots(plots["plot"], book[id_column], id_column, runner)
    # A GeoPackage takes a column called fid for its own row numbers.
    kept = [name for name in book if name.casefold() != "fid" and not (name == id_column and name.casefold() == "plot")]
    columns = {}
    for name, free in zip(kept, unique_names([*plots, *kept])[len(plots) :]):
        if free != name:
            runner.info(f"The field book's column “{name}” is kept as “{free}”.")
        columns[free] = _column(book[name], name, rows, runner)
    return plots | columns


def _rows_of_plots(plots: np.ndarray, ids: Sequence[object], id_column: str, runner: Runner) -> np.ndarray:
    keys = [None if name is None else name_key(name) for name in map(name_of, ids)]
    matches = match_rows([str(plot) for plot in plots.tolist()], keys)
    if matches.duplicate_right:
        runner.warn(
            f"These ids are in the field book more than once, so none of their rows is used: "
            f"{listed(matches.duplicate_right, 50)}."
        )
    if (matches.rows < 0).all():
        raise SwardMapError(
            f"No plot has exactly one row in the field book. The plots are numbered {plots.min()} to {plots.max()}, "
            f"and “{id_column}” holds {listed(filter(None, keys), 6) or 'nothing'}. Check ID_FIELD and FIRST_NUMBER."
        )
    if matches.unmatched_left:
        runner.warn(f"These plots are not in the field book: {listed(matches.unmatched_left, 50)}.")
    if matches.unmatched_right:
        runner.warn(f"These ids of the field book are not in the grid: {listed(matches.unmatched_right, 50)}.")
    runner.info(f"{int((matches.rows >= 0).sum())} of the {len(plots)} plots are joined by “{id_column}”.")
    return matches.rows


def _column(cells: Sequence[object], name: str, rows: np.ndarray, runner: Runner) -> np.ndarray:
    """The cells of some rows, where −1 is none: numbers if the whole column is numeric, else text."""
    values = np.empty(0)
    try:
        values = numbers(cells, name)
    except NotNumbersError:
        pass
    except SwardMapError as doubt:
        runner.warn(f"{doubt} The column is kept as text.")
    if np.isnan(values).all() or (np.abs(values) >= LARGEST_EXACT).any():
        return np.asarray(np.array([*map(name_of, cells), None], object)[rows])
    taken = np.append(values, np.nan)[rows]
    return np.asarray(taken.astype(np.int64) if (taken == np.round(taken)).all() else taken)
