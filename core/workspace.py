"""The scratch folders of a run. Those of a workflow outlive a kill or a cancel, so that it can resume."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .errors import SwardMapError
from .folders import cache_folder
from .locks import Claim, delete_if_abandoned

KEPT_DAYS = 7


class Workspace:
    def __init__(self, root: Path | None) -> None:
        # Not the temporary folder, which on some systems is in memory and does not outlive a restart.
        self.root = (root or cache_folder()).absolute() / "swardmap-scratch"
        try:
            self.folder = self._new_folder()
        except OSError:
            if root is not None:
                raise
            self.root = Path(tempfile.gettempdir())
            self.folder = self._new_folder()
        self._own = Claim(self.folder)
        self.folder /= "work"
        self.folder.mkdir()
        self._resumable: list[Claim] = []
        self._promised: dict[int, float] = {}
        self._delete_old()

    def _new_folder(self) -> Path:
        self.root.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="swardmap-run-", dir=self.root))

    def _delete_old(self) -> None:
        for folder in self.root.glob("swardmap-*-*"):
            with suppress(OSError):
                is_old = time.time() - folder.stat().st_mtime > KEPT_DAYS * 86400
                if folder.name.startswith("swardmap-run-") or (folder.name.startswith("swardmap-resume-") and is_old):
                    delete_if_abandoned(folder)

    def resumable(self, key: str) -> Path | None:
        """The folder that any run with this key gets, unless one is using it now."""
        folder = self.root / f"swardmap-resume-{key}"
        folder.mkdir(mode=0o700, exist_ok=True)
        claim = Claim(folder)
        os.utime(folder)
        self._resumable += [claim] * claim.held
        return folder if claim.held else None

    def has_room(self, folder: Path, size: float) -> bool:
        lacking = self._promised.get(folder.stat().st_dev, 0) + size - shutil.disk_usage(folder).free
        if lacking >= 0 and self.root in folder.parents:
            # A run that resumes has part of its tiles on the disk already.
            lacking -= sum(tile.stat().st_size for tile in self.root.glob("swardmap-resume-*/*/*"))
        return lacking < 0

    def promise(self, folder: Path, size: float) -> None:
        """Refuse a run whose files, with those promised before, would not fit."""
        disk, fits = folder.stat().st_dev, self.has_room(folder, size)
        self._promised[disk] = self._promised.get(disk, 0) + size
        if not fits:
            remedy = "set SwardMap's scratch folder" if self.root in folder.parents else "save the outputs"
            shown = self.root if self.root in folder.parents else folder.parent.parent
            raise SwardMapError(
                f"This run needs about {self._promised[disk] / 1e6:,.0f} MB of room on the disk of “{shown}”, and "
                f"{shutil.disk_usage(folder).free / 1e6:,.0f} MB are free. Free some, or {remedy} on another disk."
            )

    def close(self, keep_resumable: bool) -> None:
        for claim in self._resumable:
            claim.release() if keep_resumable else claim.delete()
        self._own.delete()
