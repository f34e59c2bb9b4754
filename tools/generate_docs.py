"""Writes docs/reference.md from the algorithms themselves."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from standalone import ROOT, start_qgis

REFERENCE = ROOT / "docs" / "reference.md"

INTRODUCTION = """# Algorithm reference

`make docs` generates this page from the algorithms. Run one as `swardmap:<id>`. A `?` marks what may be left out,
and an optional output that is left out is not computed.
"""


def reference() -> str:
    from qgis.core import QgsApplication

    start_qgis()
    algorithms = QgsApplication.processingRegistry().providerById("swardmap").algorithms()
    lines = [INTRODUCTION]
    for group, members in groupby(sorted(algorithms, key=lambda a: (a.group(), a.name())), lambda a: a.group()):
        lines += [f"## {group.lstrip('0123456789 ')}\n", *(_section(algorithm) for algorithm in members)]
    return "\n".join([*lines, _indices()])


def _section(algorithm: Any) -> str:
    from swardmap.algorithms.framework.parameters import TYPED

    lines = [
        f"### `{algorithm.name()}`: {algorithm.displayName()}\n",
        *(f"{text}\n" for text in algorithm.paragraphs()),
    ]
    lines += ["| Parameter | In the dialog | Default | Meaning |", "|---|---|---|---|"]
    for parameter in algorithm.parameterDefinitions():
        optional = "?" * bool(parameter.flags() & parameter.Flag.FlagOptional)
        default = parameter.defaultValue()
        shown = ", ".join(default) if isinstance(default, list) else "" if default is None else default
        choices = ", ".join(f"`{option}`" for option in parameter.metadata().get("options", []))
        meaning = parameter.help().partition(TYPED)[0] + (f" Choices: {choices}." if choices else "")
        lines.append(f"| `{parameter.name()}`{optional} | {parameter.description()} | {shown} | {meaning} |")
    returned = [
        output.name() for output in algorithm.outputDefinitions() if not algorithm.parameterDefinition(output.name())
    ]
    if returned:
        lines.append(f"\nAlso returns {', '.join(f'`{name}`' for name in returned)}.")
    return "\n".join(lines) + "\n"


def _indices() -> str:
    from swardmap.core.catalogue import index_catalogue

    lines = [
        "## Vegetation indices\n",
        "Chromatic values are red, green and blue, each divided by their sum. `exr` is `EXR_COEFFICIENT`, `gamma` is",
        "`GARI_GAMMA`, and `rededge700` is the red-edge band nearest to 700 nm.\n",
        "| Index | Name | Formula | Values | In the clover study |",
        "|---|---|---|---|---|",
    ]
    for name, entry in index_catalogue().items():
        study = "yes" if entry.get("clover_study") else ""
        lines.append(f"| `{name}` | {entry['title']} | `{entry['formula']}` | {entry['values']} | {study} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
