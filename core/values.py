"""Numbers and names as people type them into tables."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .errors import SwardMapError

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "none", "-", "–", "—", ".", "#n/a", "#div/0!", "inf", "-inf"}
_POINT = re.compile(r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_SWAPPED = str.maketrans(".,", ",.")
# East Asian keyboards type wide letters and digits. NFKC would also turn 10² into 102.
_NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_MISSING_CODES = (-9, -99, -999, -9999, -99999)


class NotNumbersError(SwardMapError):
    """A column holds something other than numbers."""


def numbers(cells: Sequence[object] | np.ndarray, column: str) -> np.ndarray:
    """A column as floats. Text may have decimal commas, thousands separators, `NA` or a per cent sign."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind != "O":
        return cells.astype(np.float64)
    values = np.full(len(cells), np.nan)
    texts: dict[int, str] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, (int, float)):
            values[row] = cell
        elif cell is not None:
            text = str(cell).translate(_NARROWED).strip().lower().replace("−", "-")
            text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)|\s+(?=%)|^'", "", text)
            if text not in _MISSING:
                texts[row] = text
    for row, value in _read_texts(texts, cells, column).items():
        values[row] = value
    return values


def _read_texts(texts: dict[int, str], cells: Sequence[object] | np.ndarray, column: str) -> dict[int, float]:
    def cell(row: int) -> str:
        return f"“{cells[row]}” in row {row + 1} of the column “{column}”"

    readings = {row: (_read(text), _read(text.translate(_SWAPPED))) for row, text in texts.items()}
    for row, reading in readings.items():
        if reading == (None, None):
            raise NotNumbersError(f"{cell(row)} is not a number. Correct it, or leave the cell empty.")
    uses_point = any(comma is None for _, comma in readings.values())
    uses_comma = any(point is None for point, _ in readings.values())
    in_percent = [row for row, text in texts.items() if text.endswith("%")]
    result = {}
    for row, (point, comma) in readings.items():
        # 1.234 and 1,234 follow the rest of their column. Where that says nothing, a point is a decimal point.
        undecided = uses_point == uses_comma and (uses_comma or "," in texts[row])
        if undecided and None not in (point, comma) and point != comma:
            raise SwardMapError(
                f"{cell(row)} could be {point:g} or {comma:g}. Write the column with decimal points and "
                "without thousands separators."
            )
        value = comma if point is None or (uses_comma and comma is not None) else point
        if in_percent and value and not texts[row].endswith("%"):
            raise SwardMapError(f"{cell(row)} has no % sign, but {cell(in_percent[0])} has. Write them alike.")
        result[row] = value or 0.0
    return result


def _read(text: str) -> float | None:
    digits = text.removesuffix("%")
    return float(digits.replace(",", "")) / (1 if digits == text else 100) if _POINT.fullmatch(digits) else None


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def refuse_missing_codes(column: str, values: np.ndarray) -> None:
    negative = values[values < 0]
    if len(negative) and np.isin(negative, _MISSING_CODES).all():
        raise SwardMapError(
            f"“{column}” is {negative[0]:g} in row {np.argmax(values < 0) + 1}, which looks like a code for a missing "
            "value. Leave such cells empty."
        )


def name_of(cell: object) -> str | None:
    """A class, group or id as text. The number 7.0 is “7”, and an empty cell is None."""
    if isinstance(cell, (float, np.floating)):
        return None if math.isnan(cell) else str(int(cell)) if float(cell).is_integer() else str(cell)
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()
    # A spreadsheet's mark for "this is text", as in our own CSV outputs.
    return re.sub(r"^'(?=[=+@-])", "", text) or None


def name_key(name: str) -> str:
    """What two spellings of one name have in common: `Clover` and `clover`, or `7`, `07` and `7.0`."""
    name = name.translate(_NARROWED)
    whole = re.fullmatch(r"0*([0-9]+?)(?:[.,]0+)?", name)
    return whole[1] if whole else " ".join(name.casefold().split())


def natural_order(name: str) -> list[tuple[int, str]]:
    return [(len(part.lstrip("0")), part.lstrip("0")) if part.isdigit() else (2**31, part)
            for part in re.findall(r"\d+|\D+", name.casefold())]  # fmt: skip


@dataclass(frozen=True)
class Categories:
    """A column of names, as places in a sorted list. A row without a name has −1."""

    names: list[str]
    codes: np.ndarray
    # Other spellings that were taken for one of the names.
    respelled: dict[str, str]

    @staticmethod
    def of(cells: Sequence[object] | np.ndarray) -> Categories:
        cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
        uses = Counter(cells)
        spellings = {cell: name_of(cell) for cell in uses}
        commonest: dict[str, str] = {}
        for cell, _ in uses.most_common():
            if (spelling := spellings[cell]) is not None:
                commonest.setdefault(name_key(spelling), spelling)
        names = sorted(commonest.values(), key=natural_order)
        places = {name_key(name): place for place, name in enumerate(names)}
        codes = {cell: -1 if name is None else places[name_key(name)] for cell, name in spellings.items()}
        respelled = {
            cell: names[code]
            for cell, code in codes.items()
            if isinstance(cell, str) and code >= 0 and cell != names[code]
        }
        return Categories(names, np.array([codes[cell] for cell in cells], np.int64), respelled)

    def take(self, rows: np.ndarray) -> Categories:
        """Some rows, with only the names that they use."""
        used = np.unique(self.codes[rows][self.codes[rows] >= 0])
        places = np.full(len(self.names) + 1, -1)
        places[used] = np.arange(len(used))
        return Categories([self.names[code] for code in used], places[self.codes[rows]], self.respelled)

    @property
    def cells(self) -> np.ndarray:
        return names_at(self.names, self.codes)


def names_at(names: Sequence[str], codes: np.ndarray) -> np.ndarray:
    """A text column, with None where the code is −1."""
    return np.asarray(np.array([*names, None], object)[codes])
