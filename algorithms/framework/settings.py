"""The Processing settings, and the environment variables that override them in batch runs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsSettings

from ...core.errors import SwardMapError
from ...core.resources import DEFAULT_MEMORY_MB, LEAST_MEMORY_MB, Resources, available_threads


class Option(NamedTuple):
    variable: str
    title: str
    default: int | str
    is_folder: bool = False


THREADS = Option("SWARDMAP_THREADS", "Threads (0 for all)", 0)
MEMORY = Option("SWARDMAP_MEMORY_MB", "Memory budget (MB)", DEFAULT_MEMORY_MB)
OTB = Option("SWARDMAP_OTB", "Orfeo ToolBox folder", "", is_folder=True)
SCRATCH = Option("SWARDMAP_SCRATCH", "Scratch folder", "", is_folder=True)
SCHEDULER = Option("SWARDMAP_SCHEDULER", "Dask scheduler address", "")
OPTIONS = (THREADS, MEMORY, SCRATCH, SCHEDULER, OTB)


def register(group: str, icon: Any) -> None:
    try:
        from processing.core.ProcessingConfig import ProcessingConfig, Setting
    except ImportError:
        # A stand-alone script need not load the Processing plugin, which only shows the settings.
        return
    ProcessingConfig.settingIcons[group] = icon
    for option in OPTIONS:
        kind = (
            Setting.INT if isinstance(option.default, int) else Setting.FOLDER if option.is_folder else Setting.STRING
        )
        setting = Setting(group, option.variable, option.title, option.default, valuetype=kind)
        ProcessingConfig.addSetting(setting)
        setting.read()


def unregister() -> None:
    try:
        from processing.core.ProcessingConfig import ProcessingConfig
    except ImportError:
        return
    for option in OPTIONS:
        ProcessingConfig.settings.pop(option.variable, None)


def resources() -> Resources:
    return Resources(
        threads=_whole_number(THREADS, 0, 1024) or available_threads(),
        memory_mb=_whole_number(MEMORY, LEAST_MEMORY_MB, 2**30),
        scratch=Path(_text(SCRATCH)).expanduser() if _text(SCRATCH) else None,
        scheduler=_text(SCHEDULER),
        otb_folder=_text(OTB),
    )


def _text(option: Option) -> str:
    stored = QgsSettings().value(f"Processing/Configuration/{option.variable}", "")
    return str(os.environ.get(option.variable) or stored or option.default).strip()


def _whole_number(option: Option, least: int, most: int) -> int:
    text = _text(option)
    if not text.isdecimal() or not least <= int(text) <= most:
        raise SwardMapError(
            f"{option.variable}, the Processing setting “{option.title}”, is “{text}”. "
            f"It must be a whole number from {least} to {most}."
        )
    return int(text)
