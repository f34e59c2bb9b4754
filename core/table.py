"""One row per zone, one numpy column per feature."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np


class Table(Mapping[str, np.ndarray]):
    """Named columns of one length. A missing number is NaN, missing text is None, and a missing flag is masked."""

    def __init__(self, columns: Mapping[str, np.ndarray] | None = None) -> None:
        self._columns = dict(columns or {})
        if len({len(column) for column in self._columns.values()}) > 1:
            raise ValueError("The columns of a table must have one length.")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __or__(self, other: Mapping[str, np.ndarray]) -> Table:
        return Table({**self, **other})

    @property
    def rows(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def take(self, rows: np.ndarray | slice) -> Table:
        return Table({name: column[rows] for name, column in self.items()})

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """Features as learners see them: float32, a row per zone, NaN for anything not finite."""
        matrix = np.empty((len(names), self.rows), np.float32)
        with np.errstate(over="ignore"):
            for row, name in zip(matrix, names):
                row[:] = self[name]
        matrix[np.isinf(matrix)] = np.nan
        return np.ascontiguousarray(matrix.T)

    @staticmethod
    def stacked(tables: Iterable[Table]) -> Table:
        parts = [table for table in tables if len(table)]
        names = parts[0] if parts else ()
        joins = (np.ma.concatenate if np.ma.isMA(parts[0][name]) else np.concatenate for name in names)
        return Table({name: join([part[name] for part in parts]) for name, join in zip(names, joins)})


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats. Case is ignored, as it is in a GeoPackage's columns."""
    taken: set[str] = set()
    result = []
    for name in names:
        candidate, number = name, 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{name}_{number}"
        taken.add(candidate.casefold())
        result.append(candidate)
    return result
