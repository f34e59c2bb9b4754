"""Outputs are written in a hidden folder beside their place, and take their names only when all are whole."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

from ...core.errors import SwardMapError
from ...core.locks import Claim, delete_if_abandoned

PREFIX = ".swardmap-"
# Files that describe an earlier output, and would be believed about the new one.
_APPENDED = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")
_OF_A_SHAPEFILE = (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Claim] = {}

    def place_for(self, destination: Path) -> Path:
        """Where to write what is to become `destination`. Files written beside it move along with it."""
        parent = destination.parent
        if parent not in self._folders:
            parent.mkdir(parents=True, exist_ok=True)
            for abandoned in parent.glob(f"{PREFIX}*"):
                delete_if_abandoned(abandoned)
            self._folders[parent] = Claim(Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)))
            (self._folders[parent].folder / "new").mkdir()
        _require_replaceable(destination)
        return self._folders[parent].folder / "new" / destination.name

    def commit(self) -> None:
        moves = [
            (staged, parent / staged.name)
            for parent, claim in self._folders.items()
            for staged in sorted((claim.folder / "new").iterdir(), reverse=True)
        ]
        for staged, destination in moves:
            _require_replaceable(destination)
            with staged.open("rb+") as file:
                os.fsync(file.fileno())
        arriving = {destination for _, destination in moves}
        for staged, destination in moves:
            for sidecar in _sidecars(destination):
                if sidecar not in arriving:
                    sidecar.unlink(missing_ok=True)
            staged.replace(destination)

    def discard(self) -> None:
        for claim in self._folders.values():
            claim.delete()


def _sidecars(path: Path) -> list[Path]:
    others = _OF_A_SHAPEFILE if path.suffix.lower() == ".shp" else ()
    return [*(path.with_name(path.name + end) for end in _APPENDED), *map(path.with_suffix, others)]


def _require_replaceable(path: Path) -> None:
    try:
        # Windows refuses to rename a file that is open, even to its own name.
        if sys.platform == "win32" and path.is_file():
            path.rename(path)
    except OSError as error:
        raise SwardMapError(
            f"“{path}” is in use. Remove it from the project, close it in other programs, or choose another name."
        ) from error
