"""Install the packages of environment.yml into a folder, and write FOLDER/run to run commands there.

Needs only Python 3 on Linux or macOS, and does nothing when the folder is up to date.
"""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE_LIST = Path(__file__).resolve().parents[1] / "environment.yml"

# Marks a folder as ours to empty, serves as the lock, and holds the fingerprint once an install is complete.
STAMP = ".swardmap-stamp"

INSTALL_MICROMAMBA = """
import asyncio, os, sys
import rattler

async def main():
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["micromamba>=2"], virtual_packages=virtual)
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
os._exit(0)  # rattler's threads can crash the interpreter while it shuts down
"""


def fingerprint(prefix: Path) -> str:
    """Identify an install by its packages and its place, since a conda environment cannot be moved."""
    lines = (line.split("#")[0].strip() for line in PACKAGE_LIST.read_text(encoding="utf-8").splitlines())
    return hashlib.sha256("\n".join([str(prefix), *filter(None, lines)]).encode()).hexdigest()


def find_pip(scratch: Path) -> list[str]:
    """Return a command that runs pip, without installing anything into the system."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if importlib.util.find_spec("ensurepip"):
        venv = scratch / "venv"
        if subprocess.run([sys.executable, "-m", "venv", venv], capture_output=True).returncode == 0:
            return [str(venv / "bin" / "python"), "-m", "pip"]
    if not shutil.which("apt-get"):
        sys.exit(f"{sys.executable} has neither pip nor ensurepip. Install pip or micromamba, then retry.")

    # Debian packages both apart from Python. With private package lists, fetching pip needs no root.
    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
    apt += ["-o", "APT::Sandbox::User=root"]  # Otherwise root hands over to a user who cannot write here.
    subprocess.run([*apt, "update"], check=False)  # An unrelated broken source must not stop us.
    subprocess.run([*apt, "download", "python3-pip-whl"], cwd=scratch, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "deb"], check=True)
    return [sys.executable, str(next(scratch.glob("deb/**/pip-*.whl")) / "pip")]


def find_micromamba(scratch: Path) -> str:
    """Return the micromamba on PATH, or else fetch conda-forge's with py-rattler."""
    found = shutil.which("micromamba")
    if found:
        return found
    print("Fetching micromamba", flush=True)
    library, prefix = scratch / "rattler", scratch / "micromamba"
    subprocess.run(
        [*find_pip(scratch), "install", "--quiet", "--only-binary=:all:", "--target", library, "py-rattler"],
        env={**os.environ, "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"},
        check=True,
    )
    subprocess.run(
        [sys.executable, "-c", INSTALL_MICROMAMBA, prefix],
        env={**os.environ, "PYTHONPATH": str(library)},
        check=True,
    )
    return str(prefix / "bin" / "micromamba")


def activation_variables(prefix: Path) -> dict[str, str]:
    """Return the variables that the packages' activation scripts set."""
    script = """
        dump() { "$CONDA_PREFIX/bin/python" -I -c 'import json, os; print(json.dumps(dict(os.environ)))'; }
        dump
        for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file" >/dev/null 2>&1; done
        dump
    """
    clean = {"CONDA_PREFIX": str(prefix), "PATH": os.defpath}
    output = subprocess.check_output(["bash", "-c", script], env=clean)
    before, after = map(json.loads, output.splitlines())
    return {name: value for name, value in after.items() if before.get(name) != value}


def write_runner(prefix: Path) -> None:
    """Write `run`, which replays the activation and so needs neither micromamba nor its start-up time."""
    qgis_python = prefix / "share" / "qgis" / "python"
    variables = {
        **activation_variables(prefix),
        "CONDA_PREFIX": str(prefix),
        # QGIS's own script fails on a path with spaces, and puts the working folder on the Python path.
        "QGIS_PREFIX_PATH": str(prefix),
        "QT_PLUGIN_PATH": str(prefix / "plugins"),
        "PYTHONPATH": f"{qgis_python / 'plugins'}:{qgis_python}",
        # Results must not depend on the user's own packages or on downloaded datum grids.
        "PYTHONNOUSERSITE": "1",
        "PROJ_NETWORK": "OFF",
    }
    lines = [
        "#!/bin/sh",
        "# Written by tools/bootstrap.py. Usage: run COMMAND [ARGUMENT...]",
        *(f"export {name}={shlex.quote(value)}" for name, value in sorted(variables.items())),
        'export PATH="$CONDA_PREFIX/bin:$PATH"',
        'export QT_QPA_PLATFORM="${QT_QPA_PLATFORM:-offscreen}"',
        'exec "$@"',
    ]
    runner = prefix / "run"
    runner.write_text("\n".join(lines) + "\n", encoding="utf-8")
    runner.chmod(0o755)


def install(prefix: Path, lock: int) -> None:
    """Install from scratch, which also drops removed packages and the remains of an interrupted run."""
    print(f"Installing QGIS and the development tools into {prefix} (about 1 GB to download)", flush=True)
    with tempfile.TemporaryDirectory(prefix="swardmap-") as scratch:
        micromamba = find_micromamba(Path(scratch))
        for entry in prefix.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry.name != STAMP:
                entry.unlink()
        for name in (".gitignore", ".ignore"):  # Keeps git and ruff out, whatever the folder is called.
            (prefix / name).write_text("*\n")
        # `micromamba create` would delete the stamp, so install into an empty environment instead.
        (prefix / "conda-meta").mkdir()
        (prefix / "conda-meta" / "history").touch()
        # micromamba writes pip's requirements beside the list, so keep that out of the checkout.
        packages = shutil.copy(PACKAGE_LIST, scratch)
        command = [micromamba, "install", "--yes", "--prefix", str(prefix)]
        command += ["--override-channels", "--channel", "conda-forge", "--file", packages]
        # The child shares the lock, in case it outlives this process.
        subprocess.run(command, env={**os.environ, "PYTHONNOUSERSITE": "1"}, check=True, pass_fds=[lock])
    write_runner(prefix)


def bootstrap(prefix: Path) -> None:
    """Bring the environment in `prefix` up to date."""
    prefix.mkdir(parents=True, exist_ok=True)
    if any(prefix.iterdir()) and not (prefix / STAMP).exists():
        sys.exit(f"{prefix} holds files that this script did not install. Set ENV_DIR to a new folder.")
    with (prefix / STAMP).open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        wanted = fingerprint(prefix)
        if stamp.read() != wanted or not (prefix / "run").exists():
            stamp.truncate(0)
            install(prefix, stamp.fileno())
            stamp.write(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the environment goes")
    try:
        bootstrap(parser.parse_args().folder.expanduser().resolve())
    except subprocess.CalledProcessError as error:
        program = Path(error.cmd[0]).name
        sys.exit(f"Set-up failed in {program}: see above. Check the network and disk space, then retry.")
    except OSError as error:
        sys.exit(f"Set-up failed: {error}")
    except KeyboardInterrupt:
        sys.exit("Set-up was interrupted. The next run starts it again.")


if __name__ == "__main__":
    main()
