"""Claiming a folder for as long as a process lives, so that what a killed run left can be told from what is in use."""

from __future__ import annotations

import shutil
import sqlite3
import time
from pathlib import Path

LOCK = "in use"
STARTING_SECONDS = 2


class Claim:
    """SQLite's lock, which works on every platform and between threads, and ends with its process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database: sqlite3.Connection | None = None
        try:
            self._database = sqlite3.connect(folder / LOCK, timeout=0, isolation_level=None, check_same_thread=False)
            self._database.execute("PRAGMA journal_mode = OFF")
            self._database.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error:
            self.release()

    @property
    def held(self) -> bool:
        return self._database is not None

    def release(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def delete(self) -> None:
        """Emptied while it is held, so that no other run starts to use what is going."""
        for path in self.folder.glob("*"):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def delete_if_abandoned(folder: Path) -> None:
    # Only one with our lock, which is made first. A new one with nothing else may be that of a run that is starting.
    try:
        age = time.time() - (folder / LOCK).stat().st_mtime
    except OSError:
        return
    if (age > STARTING_SECONDS or any(path.is_dir() for path in folder.glob("*"))) and (claim := Claim(folder)).held:
        claim.delete()
