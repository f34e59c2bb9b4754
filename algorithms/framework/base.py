"""The base of every algorithm: identity, help, and turning failures into messages."""

from __future__ import annotations

import errno
import gc
import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException, QgsProcessingOutputDefinition
from qgis.PyQt.QtGui import QIcon

from ...core.errors import SwardMapError
from ...core.folders import RESOURCES
from ...core.packages import FOR_KERNELS, FOR_REPORTS, missing_package, require, use_own_packages

if TYPE_CHECKING:
    from .job import Job

ICON = str(RESOURCES / "icon.svg")


class Group(NamedTuple):
    key: str
    title: str


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help. Its first paragraph is the toolbox's tooltip."""

    key: ClassVar[str]
    title: ClassVar[str]
    section: ClassVar[Group]
    keywords: ClassVar[str] = ""
    # The modules without which the tool refuses to start.
    needs: ClassVar[tuple[str, ...]] = FOR_KERNELS

    def dialog(self) -> Sequence[Any]:
        """The parameters from top to bottom, then any figures that the algorithm returns."""
        raise NotImplementedError

    def work(self, job: Job) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.section.title

    def groupId(self) -> str:
        return self.section.key

    def tags(self) -> list[str]:
        return self.keywords.split(", ")

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def createInstance(self) -> Algorithm:
        return type(self)()

    def paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in (type(self).__doc__ or "").split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        parameters = (
            f"<b>{html.escape(parameter.description())}</b>: {html.escape(parameter.help(), quote=False)}"
            for parameter in self.parameterDefinitions()
        )
        return "\n".join([*(html.escape(text, quote=False) for text in self.paragraphs()), *parameters])

    def initAlgorithm(self, configuration: Any = None) -> None:
        for item in self.dialog():
            self.addOutput(item) if isinstance(item, QgsProcessingOutputDefinition) else self.addParameter(item)

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        valid, message = super().checkParameterValues(parameters, context)
        # QGIS says “not found” also of a sheet that is there, but that its GDAL cannot read.
        if (sheet := re.search(r": (.+\.csv) not found$", message, re.IGNORECASE)) and Path(sheet[1]).is_file():
            message = f"QGIS cannot read “{sheet[1]}”. Save it as “CSV UTF-8”, with the header in its first line."
        return valid, message

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        # Each full collection would walk all of QGIS's objects, which takes a small job longer than its work.
        gc.freeze()
        try:
            use_own_packages()
            require(self.needs)
            from .job import started

            with started(self, parameters, context, feedback) as job:
                if job.outputs.wants("OUTPUT_REPORT"):
                    require(FOR_REPORTS)
                self.work(job)
                return job.outputs.commit()
        except Exception as error:
            message = _explain(error)
            if message is None:
                raise
        finally:
            gc.unfreeze()
        # Outside the handler, so that the traceback no longer holds the run's files and arrays.
        raise QgsProcessingException(message)


def _explain(error: Exception) -> str | None:
    """None for a fault of our own, whose traceback is worth more than any message."""
    if isinstance(error, SwardMapError):
        return str(error)
    if isinstance(error, ImportError):
        return missing_package(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or lower SwardMap's memory budget."
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = "Free some space" if full else "Check that the disk has room and that you may write there"
        return f"A file could not be read or written: {error}. {advice}, and run again."
    return None
