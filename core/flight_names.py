"""Recognising a flight by what people call it in a table: its name, its date, or its number."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import SwardMapError, listed
from .values import name_key

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")
# Not a size such as 2cm. With one flight there is nothing to compare, so only a number that says what it counts.
_COUNT = re.compile(r"(?<!\d)\d+(?!\d|\s*[cm]?m(?![a-z]))", re.IGNORECASE)
_NAMED_COUNT = re.compile(r"(?:^(?=\d+$)|(?:cut|flight|harvest)[\W_]*)(\d+)", re.IGNORECASE)


def date_in(name: str) -> str | None:
    """Only year, month and day in that order, which cannot be misread."""
    for match in _DATE.finditer(name):
        with suppress(ValueError):
            return datetime.date(int(match[1]), int(match[3]), int(match[4])).isoformat()
    return None


def named_apart(names: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Photogrammetry software gives every flight's files the same names, so those are named by their folders."""
    if len(set(names)) == len(names):
        return list(names)
    folders = zip(*(Path(path).resolve().parts[-2::-1] for path in paths))
    return list(next((parts for parts in folders if len(set(parts)) == len(names)), names))


def match_flights(values: Sequence[str], flights: Sequence[str], by_position: bool = True) -> list[int]:
    """For each value, its place among the flights, or −1. The first way of naming that fits any is used for all."""
    numbers = [
        [name_key(number) for number in re.findall(_COUNT if flights[1:] else _NAMED_COUNT, _DATE.sub("", flight))]
        for flight in flights
    ]
    keys = [name_key(re.sub(r"\.tiff?$", "", value, flags=re.IGNORECASE)) for value in values]
    bare = [name_key(re.sub(r"^\D+(?=\d+$)", "", key)) for key in keys]
    ways: list[tuple[Sequence[str | None], Sequence[str | None]]] = [
        (keys, [name_key(flight) for flight in flights]),
        ([date_in(value) for value in values], [date_in(flight) for flight in flights]),
    ]
    # “cut 2” or “2”, for names that differ in one number, such as 2024_cut1_rgb and 2024_cut2_rgb.
    differing = [column for column in zip(*numbers) if len(set(column)) == len(flights)]
    if len(differing) == 1:
        ways.append((bare, differing[0]))
    elif by_position and set(bare) <= {str(place + 1) for place in range(len(flights))}:
        ways.append((bare, [str(place + 1) for place in range(len(flights))]))
    for theirs, ours in ways:
        places = [ours.index(key) if key is not None and ours.count(key) == 1 else -1 for key in theirs]
        if max(places, default=-1) >= 0:
            return places
    raise SwardMapError(
        f"The flight column has {listed(values) or 'no value'}, and the flights are called {listed(flights)}. "
        "Write their names in it, or their dates like 2024-05-06."
    )


def in_another_order(paths: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two lists of files are told apart by the same dates or numbers, but not in the same order."""

    def marks(files: Sequence[str]) -> list[tuple[str, ...]]:
        numbers = [[date_in(file) or "", *map(name_key, _COUNT.findall(_DATE.sub("", file)))] for file in files]
        return list(zip(*dict.fromkeys(column for column in zip(*numbers) if len(set(column)) > 1)))

    return marks(paths) != marks(others) and sorted(marks(paths)) == sorted(marks(others))
