"""Outputs are written in a hidden folder beside their place, and take their names only when all are whole."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from qgis.PyQt.QtCore import QLockFile

from ...core.errors import SwardMapError

PREFIX = ".swardmap-"
LOCK = "in use.lock"
# Files that describe an earlier output, and would be believed about the new one.
_APPENDED = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")
_OF_A_SHAPEFILE = (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, tuple[Path, QLockFile]] = {}

    def place_for(self, destination: Path) -> Path:
        """Where to write what is to become `destination`. Files written beside it move along with it."""
        parent = destination.parent
        if parent not in self._folders:
            parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(parent)
            folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
            self._folders[parent] = folder, _lock_of(folder)
            self._folders[parent][1].tryLock(0)
            (folder / "new").mkdir()
        return self._folders[parent][0] / "new" / destination.name

    def commit(self) -> None:
        moves = [
            (staged, parent / staged.name)
            for parent, (folder, _) in self._folders.items()
            for staged in sorted((folder / "new").iterdir(), reverse=True)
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
        for folder, lock in self._folders.values():
            lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)


def _sidecars(path: Path) -> list[Path]:
    others = _OF_A_SHAPEFILE if path.suffix.lower() == ".shp" else ()
    return [*(path.with_name(path.name + end) for end in _APPENDED), *map(path.with_suffix, others)]


def _require_replaceable(path: Path) -> None:
    try:
        # Windows refuses to rename a file that is open, even to its own name.
        if path.exists():
            path.rename(path)
    except OSError as error:
        raise SwardMapError(
            f"“{path}” is in use. Remove it from the project, close it in other programs, or choose another name."
        ) from error


def _lock_of(folder: Path) -> QLockFile:
    lock = QLockFile(str(folder / LOCK))
    # A lock is then stale only when its process has ended, however long a run takes.
    lock.setStaleLockTime(0)
    return lock


def _remove_abandoned(parent: Path) -> None:
    """What a killed run left behind."""
    for folder in parent.glob(f"{PREFIX}*"):
        lock = _lock_of(folder)
        if (folder / "new").is_dir() and lock.tryLock(0):
            lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)
