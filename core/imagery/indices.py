"""Vegetation indices, from the catalogue in `resources/indices.json` and from users' formulas."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..catalogue import index_catalogue
from ..errors import SwardMapError, listed
from .bands import COLOURS, USUAL_WAVELENGTH, Band, read_description
from .formula import LONGEST_FORMULA, Expression, Formulas, parse
from .his import unknown_scale
from .image import Image


@dataclass(frozen=True)
class Coefficients:
    """Constants on which the literature disagrees."""

    exr: float = 1.4
    gamma: float = 1.7


def index_image(
    image: Image,
    names: Sequence[str],
    formulas: str = "",
    coefficients: Coefficients = Coefficients(),  # noqa: B008
    keep: bool = False,
) -> Image:
    """One band for each named index, then one for each formula, such as `SAVI = 1.5*(N-R)/(N+R+0.5)`."""
    if len(formulas) > LONGEST_FORMULA:
        raise SwardMapError(f"FORMULA is longer than {LONGEST_FORMULA} characters. Compute it in steps.")
    named = [(name, _index(image, name, coefficients)) for name in names]
    for line in filter(str.strip, re.split(r"[;\n]", formulas)):
        title = re.match(r"\s*(\w[\w -]*?)\s*=(?!=)", line)
        expression = parse(line[title.end() if title else 0 :], lambda name: _meaning(image, name, coefficients))
        named.append((title[1] if title else "formula", expression))
    if not named:
        raise SwardMapError("FORMULA holds no formula. Type one, such as (nir - red) / (nir + red).")
    return image.derive([Band(name) for name, _ in named], Formulas([expression for _, expression in named]), keep)


def study_indices(image: Image) -> tuple[list[str], list[str]]:
    """The clover study's indices that the bands allow, and those that only the value scale holds back."""
    allowed, unscaled = [], []
    for name, entry in index_catalogue().items():
        if entry.get("clover_study") and all(image.find(role) is not None for role in _roles(name)):
            try:
                _index(image, name, Coefficients())
                allowed.append(name)
            except SwardMapError:
                unscaled.append(name)
    return allowed, unscaled


def _roles(name: str) -> list[str]:
    entry = index_catalogue()[name]
    if entry["values"] == "chromatic":
        return list(COLOURS)
    words = re.findall(r"[A-Za-z_]+\d*", entry["formula"])
    nested = {role for word in words if word in index_catalogue() for role in _roles(word)}
    return [role for role in USUAL_WAVELENGTH if role in nested or role in map(_without_wavelength, words)]


def _without_wavelength(word: str) -> str:
    return word.rstrip("0123456789")


def _index(image: Image, name: str, coefficients: Coefficients) -> Expression:
    entry = index_catalogue()[name]
    scales = {image.bands[position].full_scale for position in image.require(_roles(name), name)}
    # Even a ratio needs the scales when its bands come from files of different kinds.
    rescale = entry["values"] == "reflectance" or len(scales) > 1
    if rescale and None in scales:
        raise unknown_scale(name, image)

    def band(word: str) -> Expression:
        role = _without_wavelength(word)
        position = image.find(role, float(word[len(role) :] or 0)) or 0
        scale = image.bands[position].full_scale
        return ("Div", ("band", position), ("number", scale)) if rescale and scale != 1 else ("band", position)

    def resolve(word: str) -> Expression:
        if word in index_catalogue():
            return _index(image, word, coefficients)
        if word in vars(coefficients):
            return ("number", getattr(coefficients, word))
        if entry["values"] == "chromatic":
            return ("Div", band(word), ("Add", ("Add", band("red"), band("green")), band("blue")))
        return band(word)

    return parse(entry["formula"], resolve)


def _meaning(image: Image, name: str, coefficients: Coefficients) -> Expression:
    """A name in a user's formula: a band's name or role, `b3` for the third band, or a catalogue index."""
    wanted = _plain(name)
    role, wavelength = read_description(name)
    if role and role == wanted and image.find(role) is not None:
        return ("band", image.find(role))
    for position, band in enumerate(image.bands):
        if _plain(band.name) == wanted:
            return ("band", position)
    number = re.fullmatch(r"b(?:and)?([0-9]{1,3})", wanted)
    if number and 1 <= int(number[1]) <= len(image.bands):
        return ("band", int(number[1]) - 1)
    for index in index_catalogue():
        if _plain(index) == wanted:
            return _index(image, index, coefficients)
    if role:
        image.require([role], "The formula")
        return ("band", image.find(role, wavelength))
    raise SwardMapError(
        f"The formula uses “{name}”, which is no band or index. The bands are {listed(image.band_names)}; "
        "b1, b2, … also name them by position."
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
