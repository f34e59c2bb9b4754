"""Write dist/swardmap-VERSION.zip from the working tree, for QGIS's "Install from ZIP"."""

from __future__ import annotations

import configparser
import sys
import zipfile
from pathlib import Path

NAME = "swardmap"
ROOT = Path(__file__).resolve().parents[1]
CONTENTS = (
    "metadata.txt",
    "__init__.py",
    "plugin.py",
    "algorithms",
    "core",
    "resources",
    "docs",
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
)
LEFTOVERS = (".pyc", ".nbi", ".nbc", ".aux.xml", ".orig", ".rej", "~")


def is_shipped(path: Path) -> bool:
    """Tell a plugin file from caches, hidden files and what editors and GDAL leave behind."""
    hidden = any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    return not hidden and not path.name.endswith(LEFTOVERS)


def plugin_files() -> list[Path]:
    """List the files that users get, relative to the repository root."""
    missing = [name for name in CONTENTS if not (ROOT / name).exists()]
    if missing:
        sys.exit(f"{ROOT} lacks {', '.join(missing)}. Restore the missing files, then retry.")
    found = (path for name in CONTENTS for path in (ROOT / name, *(ROOT / name).glob("**/*")))
    return sorted(filter(is_shipped, (path.relative_to(ROOT) for path in found if path.is_file())))


def plugin_version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def write_zip(target: Path) -> None:
    files = plugin_files()
    target.parent.mkdir(exist_ok=True)
    partial = target.with_suffix(".part")
    with zipfile.ZipFile(partial, "w") as archive:
        for path in files:
            # A fixed date and mode make the same sources give the same zip.
            entry = zipfile.ZipInfo(f"{NAME}/{path.as_posix()}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, (ROOT / path).read_bytes(), zipfile.ZIP_DEFLATED)
    partial.replace(target)
    print(f"Wrote {target} ({len(files)} files, {target.stat().st_size / 1e6:.1f} MB)")


def main() -> None:
    write_zip(ROOT / "dist" / f"{NAME}-{plugin_version()}.zip")


if __name__ == "__main__":
    main()
