"""What each band is: its name, its role and its value scale."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..errors import SwardMapError, listed

# With two bands of a role, as on the ten-band MicaSense, the one nearer to this wavelength is used.
USUAL_WAVELENGTH = {"blue": 475, "green": 560, "red": 668, "rededge": 717, "nir": 840}
SPECTRAL_ROLES = (*USUAL_WAVELENGTH, "panchromatic", "thermal")
ROLES = (*SPECTRAL_ROLES, "height", "alpha")
COLOURS = ("red", "green", "blue")

_SYNONYMS = {
    **{role: role for role in ROLES},
    **dict.fromkeys(("b", "coastalblue", "coastal"), "blue"),
    **dict.fromkeys(("g", "gre"), "green"),
    "r": "red",
    **dict.fromkeys(("re", "reg", "redge"), "rededge"),
    **dict.fromkeys(("n", "nearinfrared", "nearir"), "nir"),
    **dict.fromkeys(("pan", "panchro"), "panchromatic"),
    **dict.fromkeys(("lwir", "tir", "thermalir"), "thermal"),
    **dict.fromkeys(("chm", "canopyheight"), "height"),
}
_FILLERS = {"band", "channel", "nm", "reflectance", "wavelength", "nanometers"}
_UPPER_WAVELENGTH = ((500, "blue"), (600, "green"), (690, "red"), (760, "rededge"), (1100, "nir"))


@dataclass(frozen=True)
class Band:
    name: str
    role: str | None = None
    wavelength: float | None = None
    # The value that stands for white, or for a reflectance of 100 %, where that is known.
    full_scale: float | None = None
    # Whether every value is a whole number that fits in 16 signed bits.
    small_integers: bool = False
    # Whether the user named this band for its role, which settles a choice between two.
    chosen: bool = False


def role_of_wavelength(nanometres: float | None) -> str | None:
    if nanometres is None or nanometres < 400:
        return None
    return next((role for limit, role in _UPPER_WAVELENGTH if nanometres < limit), None)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?", re.sub(r"^b(?=\d{1,2}(?!\d))", "band", text.lower()))


def is_generic(description: str) -> bool:
    """Whether a description, like "Band 3", says nothing about the band."""
    return all(word in _FILLERS or word.isdigit() for word in _words(description))


def read_description(text: str) -> tuple[str | None, float | None]:
    """The role and wavelength in a name such as "Red edge-705"."""
    words = _words(text)
    wavelength = next((float(word) for word in words if word[0].isdigit() and 400 <= float(word) < 1100), None)
    name = "".join(word for word in words if word.isalpha() and word not in _FILLERS)
    role = _SYNONYMS.get(name) if name else role_of_wavelength(wavelength)
    return role, wavelength if role else None


def read_file_name(stem: str) -> tuple[str, str | None, float | None]:
    """The name, role and wavelength of a file with one band.

    Only the end counts: `trial_red edge` is a red edge band, and `red_clover_dsm` is no red one.
    """
    starts = [match.start() for match in re.finditer(r"[^\W_]+", stem)]
    for start in starts[-3:]:
        ending = re.sub(r"^(?:(?:reflectance|band)[\W_]+|\d+[\W_]+)+", "", stem[start:], flags=re.IGNORECASE)
        role, wavelength = read_description(ending)
        # One letter at the end of a longer name is more often a block or a replicate.
        if role and any(len(word) > 1 and word.isalpha() for word in _words(ending if start else f"{ending} whole")):
            return f"{role}{wavelength:g}" if wavelength else role, role, wavelength
    return stem, None, None


def parse_roles(text: str, band_count: int) -> dict[int, str]:
    """Read `red=3,green=2,nir=5` as roles by band number."""
    roles: dict[int, str] = {}
    for entry in filter(None, (part.strip() for part in re.split(r"[,;]|(?<=\d)\s+(?=[^\W\d])", text))):
        match = re.fullmatch(r"(.+?)\s*[=:]\s*([0-9]{1,6})", entry)
        role = read_description(match[1])[0] if match else None
        if match is None or role is None:
            raise SwardMapError(
                f"BANDS has the entry “{entry}”. Write roles and band numbers like red=3,green=2,nir=5. "
                f"The roles are {listed(ROLES)}."
            )
        number = int(match[2])
        if not 1 <= number <= band_count:
            raise SwardMapError(f"BANDS says “{entry}”, but the bands are numbered 1 to {band_count}.")
        if number in roles or role in roles.values():
            raise SwardMapError(f"BANDS repeats the band or the role in “{entry}”. Give each one once.")
        roles[number] = role
    return roles
