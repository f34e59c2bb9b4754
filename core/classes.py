"""The classes of a map: their names, their colours, and which are vegetation."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Sequence

import numpy as np

from .errors import SwardMapError, listed
from .runner import Runner
from .values import Categories, name_key

MOST_CLASSES = 100

Colour = tuple[int, int, int]

# From the Okabe-Ito palette, which readers with colour blindness can tell apart.
_USUAL_COLOURS: dict[str, Colour] = {
    "grass": (0, 158, 115),
    "clover": (204, 121, 167),
    "plantain": (0, 114, 178),
    "weed": (213, 94, 0),
    "soil": (196, 164, 120),
}
_SPARE_COLOURS: list[Colour] = [(240, 228, 66), (86, 180, 233), (230, 159, 0), (90, 90, 90)]
_BARE = re.compile(r"\b(soil|bare|ground|earth|dirt|litter|dead|shadows?|background|stones?|non.?veg\w*)\b")


def read_classes(cells: Sequence[object] | np.ndarray, column: str, runner: Runner) -> Categories:
    classes = Categories.of(cells)
    if len(classes.names) > MOST_CLASSES:
        raise SwardMapError(
            f"The column “{column}” has {len(classes.names)} different values, and a map has at most "
            f"{MOST_CLASSES} classes. Choose the column that holds the class names."
        )
    for spelling, name in classes.respelled.items():
        runner.info(f"“{spelling}” is read as the class “{name}”.")
    return classes


def require_two_classes(names: Sequence[str], where: str) -> None:
    if len(names) < 2:
        found = f"only one class, “{names[0]}”," if names else "no class"
        raise SwardMapError(
            f"There is {found} in {where}. Training needs patches of at least two classes, such as clover "
            "and grass, each with its name in the class column."
        )


def class_colours(names: Sequence[str]) -> list[Colour]:
    usual = dict(_USUAL_COLOURS)
    words = ["soil" if looks_bare(name) else name.casefold() for name in names]
    known = [usual.pop(next((key for key in usual if key in word), ""), None) for word in words]
    generated = (colorsys.hsv_to_rgb(i * 0.618 % 1, 0.65, 240 - 50 * (i % 3)) for i in range(len(names)))
    spare = iter([*_SPARE_COLOURS[:2], *usual.values(), *_SPARE_COLOURS[2:], *generated])
    colours = [colour or next(spare) for colour in known]
    return [(int(red), int(green), int(blue)) for red, green, blue in colours]


def looks_bare(name: str) -> bool:
    return bool(_BARE.search(name.casefold().replace("_", " ")))


def pick_classes(text: str, names: Sequence[str], parameter: str) -> list[str]:
    """The classes that a list such as `soil, litter` names. A name may itself hold a comma."""
    by_key = {name_key(name): name for name in names}
    parts, picked = text.split(","), []
    while parts:
        keys = [name_key(",".join(parts[:length]).strip()) for length in range(len(parts), 0, -1)]
        key = next((key for key in keys if key in by_key), "")
        if not key and parts[0].strip():
            raise SwardMapError(
                f"{parameter} names “{parts[0].strip()}”, which is not a class. The classes are {listed(names)}. "
                "Separate names with commas."
            )
        picked += [by_key[key]] if key else []
        parts = parts[len(parts) - keys.index(key) if key else 1 :]
    return picked


def merge_classes(classes: Categories, text: str) -> Categories:
    """By a text such as `broadleaves = clover, plantain; ground = soil, litter`."""
    merged: dict[str, str] = {}
    for entry in filter(str.strip, text.split(";")):
        name, sign, members = entry.partition("=")
        if not sign or not name.strip():
            raise SwardMapError(f"MERGE has “{entry.strip()}”. Write it like broadleaves = clover, plantain, weed.")
        merged |= dict.fromkeys(pick_classes(members.replace("+", ","), classes.names, "MERGE"), name.strip())
    return Categories.of([merged.get(name, name) for name in classes.cells]) if merged else classes
