"""The manual: its commands as they are typed, its links, and its generated page."""

import csv
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import generate_docs
import numpy as np
import package
import pytest

from standalone import ROOT, profile_with_plugin, qgis_process
from support import column, records

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M))


def typed(script, folder, environment):
    # The environment that this test runs in must not be installed anew.
    prelude = f'qgis_process() {{ "{qgis_process()}" "$@"; }}; make() {{ command make --old-file=env "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-euc", prelude + script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def test_the_reference_is_up_to_date():
    assert generate_docs.REFERENCE.read_text(encoding="utf-8") == generate_docs.reference(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text(encoding="utf-8")))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}


@pytest.mark.skipif(not Path(sys.prefix, "run").exists(), reason="`make demo` needs the environment of `make test`")
def test_the_commands_of_the_readme_and_the_weed_page(tmp_path):
    checkout = tmp_path / "checkout"
    for path in [*package.plugin_files(), "Makefile", "environment.yml", *ROOT.glob("tools/*.py")]:
        target = checkout / (ROOT / path).relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, target)
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path / "qgis"), "MAKEFLAGS": ""}
    environment["ENV_DIR"] = sys.prefix
    # `make test` is what runs this test, so here it only says what it would do.
    script = commands("README.md").replace("make test", "make --dry-run test") + commands("docs/weeds.md")
    said = typed(script, checkout, environment)

    assert "pytest tests" in said and "Cross-validated accuracy" in said
    (archive,) = (checkout / "dist").iterdir()
    assert "swardmap/metadata.txt" in zipfile.ZipFile(archive).namelist()
    assert len(records(checkout / "demo/plots.gpkg")) == len(records(checkout / "cover.gpkg")) == 8
    assert set(column(checkout / "zones.shp", "rate")) == {200}


def test_the_commands_of_the_tutorial(tmp_path):
    environment = profile_with_plugin(tmp_path / "qgis")
    typed("qgis_process plugins disable swardmap\n" + commands("docs/tutorial.md"), tmp_path, environment)

    with (tmp_path / "season.csv").open(encoding="utf-8-sig") as file:
        season = list(csv.DictReader(file))
    found = np.array([[float(row[cut]) for cut in ("cut1", "cut2", "cut3")] for row in season])
    assert found.shape == (8, 3)
    assert [float(row["annual"]) for row in season] == pytest.approx(found.mean(axis=1), abs=1e-3)
    # The simulated harvests of the later cuts were never shown to the model.
    for cut, predicted in enumerate(found.T, 1):
        weighed = np.genfromtxt(tmp_path / f"cut{cut}/harvest.csv", delimiter=",", names=True)
        total = sum(weighed[name] for name in weighed.dtype.names if name.endswith("_g"))
        assert predicted.mean() == pytest.approx((weighed["clover_g"] / total).mean(), abs=0.08)


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="the desktop needs a display")
def test_the_tutorial_in_the_desktop(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "tools/screenshots.py", tmp_path], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in (ROOT / "docs/images").iterdir()}
