"""What a run may use of the machine."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_MEMORY_MB = 2048
LEAST_MEMORY_MB = 64


def available_threads() -> int:
    # A batch job on a cluster is given only some of the machine's processors.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Resources:
    threads: int = field(default_factory=available_threads)
    memory_mb: int = DEFAULT_MEMORY_MB
    scratch: Path | None = None
    # The address of a Dask scheduler.
    scheduler: str = ""
    otb_folder: str = ""
