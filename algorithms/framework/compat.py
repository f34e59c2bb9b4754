"""What differs between the versions of QGIS and Qt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import Qgis, QgsField, QgsProcessingParameterEnum, QgsProcessingParameterString
from qgis.PyQt.QtCore import QMetaType, QVariant

_TYPE_NAMES = {
    "f": ("Double", "Double"),
    "i": ("LongLong", "LongLong"),
    "b": ("Int", "Int"),
    "O": ("QString", "String"),
}


def new_field(name: str, kind: str) -> QgsField:
    """`kind` is that of a numpy dtype."""
    current, before = _TYPE_NAMES[kind]
    return QgsField(
        name,
        getattr(QMetaType.Type, current) if Qgis.QGIS_VERSION_INT >= 33800 else getattr(QVariant, before),
    )


def several_names(name: str, title: str, options: Sequence[str], default: Sequence[str]) -> Any:
    """The tick list of older versions gives numbers for named choices, so there they are typed."""
    if Qgis.QGIS_VERSION_INT < 34400:
        return QgsProcessingParameterString(name, title, ", ".join(default) or None, optional=True)
    return QgsProcessingParameterEnum(name, title, list(options), True, list(default) or None, True, True)


def put_on_top(details: Any, height: int) -> None:
    """Older versions stack the layers that they load in the order of their paths."""
    if hasattr(details, "layerSortKey"):
        details.layerSortKey = height


def plain_value(value: Any) -> object:
    """An attribute without Qt's types: NULL is None, and a date is ISO text."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if hasattr(value, "isNull") and value.isNull():
        return None
    for converter in ("toPyDateTime", "toPyDate", "toPyTime"):
        if hasattr(value, converter):
            return getattr(value, converter)().isoformat()
    return str(value)
