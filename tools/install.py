"""Copy the plugin into a QGIS user profile, replacing an earlier copy."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from package import NAME, ROOT, plugin_files, plugin_version


def settings_folder() -> Path:
    """Return the folder that holds QGIS 3's `profiles`."""
    custom = os.environ.get("QGIS_CUSTOM_CONFIG_PATH")
    if custom:
        return Path(custom).absolute()
    if platform.system() == "Darwin":
        data = Path.home() / "Library" / "Application Support"
    elif platform.system() == "Linux" or "APPDATA" not in os.environ:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    else:  # Windows, including the Pythons of MSYS2 and Cygwin
        data = Path(os.environ["APPDATA"])
    return data / "QGIS" / "QGIS3"


def reason_to_keep(target: Path) -> str | None:
    """Say why `target` may be someone's work, or return None if it is absent or only an installed copy."""
    if target.resolve() != target.parent.resolve() / target.name:  # Also true of a Windows junction.
        return f"is a link to {target.resolve()}"
    if not target.exists():
        return None
    if any(target.samefile(folder) for folder in ROOT.parents):
        return "contains this checkout"
    if not (target / "metadata.txt").is_file():
        return "is not a QGIS plugin"
    if any(target.rglob(".git")):
        return "holds a git checkout"
    if (target / "Makefile").exists():
        return "holds the plugin's sources"
    return None


def install(target: Path) -> None:
    """Copy beside `target`, then swap, so that a failure leaves the earlier copy in place."""
    files = plugin_files()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=target.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        for path in files:
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / path, new / path)
        try:
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="default", help="the QGIS profile's name (default: default)")
    profile = parser.parse_args().profile
    if profile in ("", "..") or Path(profile).name != profile:
        parser.error(f"'{profile}' is not a profile name. For another folder, set QGIS_CUSTOM_CONFIG_PATH.")

    target = settings_folder() / "profiles" / profile / "python" / "plugins" / NAME
    if target.exists() and target.samefile(ROOT):
        print(f"{target} is this checkout, so there is nothing to copy.")
    elif reason := reason_to_keep(target):
        sys.exit(f"Not installed: {target} {reason}. Move it away, or choose another PROFILE.")
    else:
        try:
            install(target)
        except OSError as error:
            sys.exit(f"Not installed: {error}. Close QGIS and check that the folder is writable, then retry.")
        print(f"Installed SwardMap {plugin_version()} in {target}")
    print("Restart QGIS and tick SwardMap under Plugins > Manage and Install Plugins > Installed.")
    if profile == "default":
        print(f"For the command line, run: qgis_process plugins enable {NAME}")


if __name__ == "__main__":
    main()
