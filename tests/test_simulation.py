"""The simulated trial holds what its files promise."""

from __future__ import annotations

import csv
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr

from swardmap.core.errors import CancelledError, SwardMapError
from swardmap.core.imagery.opening import open_image
from swardmap.core.progress import Listener
from swardmap.core.runner import Resources, running
from swardmap.core.simulation import site
from swardmap.core.simulation.trial import write_trial

CLASSES = ["grass", "clover", "plantain", "weed", "soil"]
RASTERS = ["rgb", "multispectral", "dsm", "height", "truth"]
LAYERS = ["ground_points", "patches", "plots", "subplots"]


def generate(folder: Path, threads: int = 2, **options: int) -> dict[str, Path]:
    with running(resources=Resources(threads=threads)) as runner:
        return write_trial(folder, runner, **options)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("trial"))


def pixels(path: Path) -> np.ndarray:
    image = open_image(str(path))
    return image.read(image.grid.extent)


def features(path: Path) -> list[dict]:
    dataset = ogr.Open(str(path))
    return [{**feature.items(), "shape": feature.geometry().Clone()} for feature in dataset.GetLayer()]


def burnt(layer: Path, raster: Path, where: str) -> np.ndarray:
    """The pixels of the raster that lie in the chosen polygons."""
    like = gdal.Open(str(raster))
    target = gdal.GetDriverByName("MEM").Create("", like.RasterXSize, like.RasterYSize)
    target.SetGeoTransform(like.GetGeoTransform())
    target.SetProjection(like.GetProjection())
    gdal.Rasterize(target, str(layer), where=where, burnValues=[1])
    return target.ReadAsArray() > 0


def test_plots_are_two_mixtures_in_four_replicates(trial):
    plots = {plot["plot"]: plot for plot in features(trial["plots"])}
    assert sorted((plot["replicate"], plot["mixture"]) for plot in plots.values()) == [
        (replicate, mixture) for replicate in "ABCD" for mixture in ("grass-clover", "grass-clover-plantain")
    ]
    subplots = features(trial["subplots"])
    assert len({subplot["subplot"] for subplot in subplots}) == 24
    for subplot in subplots:
        assert subplot["shape"].GetArea() == pytest.approx(0.55**2)
        assert subplot["shape"].Within(plots[subplot["plot"]]["shape"])


def test_plantain_grows_only_where_it_was_sown(trial):
    plantain = pixels(trial["truth"])[0] == 1 + CLASSES.index("plantain")
    assert not plantain[burnt(trial["plots"], trial["truth"], "mixture = 'grass-clover'")].any()
    assert plantain[burnt(trial["plots"], trial["truth"], "mixture <> 'grass-clover'")].mean() > 0.1


def test_colour_mosaic_has_a_transparent_margin(trial):
    image = open_image(str(trial["rgb"]))
    assert [(band.role, band.full_scale) for band in image.bands] == [(role, 255) for role in ("red", "green", "blue")]
    assert image.grid.pixel_size == pytest.approx(0.002)
    assert "UTM zone 31N" in image.grid.crs
    missing = np.isnan(pixels(trial["rgb"])[0])
    assert missing[0].all()
    assert 0.02 < missing.mean() < 0.1
    assert np.array_equal(missing, np.isnan(pixels(trial["truth"])[0]))


def test_ten_bands_have_their_roles_and_see_vegetation(trial):
    image = open_image(str(trial["multispectral"]))
    assert [band.wavelength for band in image.bands] == [444, 475, 531, 560, 650, 668, 705, 717, 740, 840]
    chosen = image.require(["blue", "green", "red", "rededge", "nir"], "This test")
    assert [image.band_names[band] for band in chosen] == ["Blue", "Green", "Red", "Red edge", "NIR"]
    values = pixels(trial["multispectral"])
    assert 0 < np.nanmin(values) < np.nanmax(values) < 1
    ndvi = (values[9] - values[5]) / (values[9] + values[5])
    assert ndvi[burnt(trial["patches"], trial["multispectral"], "class = 'clover'")].mean() > 0.8
    assert ndvi[burnt(trial["patches"], trial["multispectral"], "class = 'soil'")].mean() < 0.45


def test_surface_is_terrain_plus_canopy(trial):
    (surface,), (height,) = pixels(trial["dsm"]), pixels(trial["height"])
    y, x = (np.indices(height.shape) + 0.5) * 0.006
    assert np.nanmax(np.abs(surface - site.terrain(x, y) - height)) < 1e-4
    assert np.nanmin(height) == 0
    assert 0.15 < np.median(height[burnt(trial["plots"], trial["height"], "1 = 1")]) < 0.3
    assert open_image(str(trial["height"])).find("height") == 0


def test_ground_points_lie_on_the_bare_surface(trial):
    points = features(trial["ground_points"])
    places = np.array([point["shape"].GetPoint() for point in points])
    assert len(places) == 20
    assert places[:, 2] == pytest.approx([point["z"] for point in points])
    columns, rows = open_image(str(trial["dsm"])).grid.to_pixels(places[:, :2]).astype(int).T
    assert pixels(trial["dsm"])[0, rows, columns] == pytest.approx(places[:, 2], abs=0.02)
    assert 0.8 < np.ptp(places[:, :2], axis=0).prod() / (site.WIDTH * site.LENGTH) < 0.95


def test_patches_are_valid_apart_and_in_every_replicate(trial):
    patches = features(trial["patches"])
    assert 200 < len(patches) < 400
    assert {(patch["class"], patch["replicate"]) for patch in patches} == {
        (name, replicate) for name in CLASSES for replicate in "ABCD"
    }
    shapes = [patch["shape"] for patch in patches]
    assert all(shape.IsValid() for shape in shapes)
    assert not any(first.Intersects(second) for first, second in combinations(shapes, 2))


@pytest.mark.parametrize("name", CLASSES)
def test_patches_are_mostly_pure(trial, name):
    inside = pixels(trial["truth"])[0][burnt(trial["patches"], trial["truth"], f"class = '{name}'")]
    assert 0.8 < np.mean(inside == 1 + CLASSES.index(name)) < 0.995


def test_true_cover_is_that_of_the_truth_map(trial):
    clover = pixels(trial["truth"])[0] == 1 + CLASSES.index("clover")
    for subplot in features(trial["subplots"])[::7]:
        frame = burnt(trial["subplots"], trial["truth"], f"subplot = '{subplot['subplot']}'")
        assert subplot["true_clover_cover"] == pytest.approx(clover[frame].mean(), abs=1e-4)


def test_harvested_clover_follows_cover_and_stays_below_it(trial):
    covers = {subplot["subplot"]: subplot["true_clover_cover"] for subplot in features(trial["subplots"])}
    sheet = list(csv.DictReader(trial["harvest"].read_text(encoding="utf-8").splitlines()))
    grams = np.array([[float(row[f"{name}_g"]) for name in CLASSES[:4]] for row in sheet])
    cover, share = np.array([covers[row["subplot"]] for row in sheet]), grams[:, 1] / grams.sum(axis=1)
    assert cover.min() < 0.1 < 0.6 < cover.max()
    assert 0.85 < np.corrcoef(cover, share)[0, 1] < 0.995
    assert 0.6 < share.mean() / cover.mean() < 0.9
    tonnes_per_hectare = grams.sum(axis=1).mean() / 0.55**2 / 100
    assert 2 < tonnes_per_hectare < 4


def test_files_say_that_they_are_simulated(trial):
    notices = [trial["about"].read_text(encoding="utf-8")]
    notices += [gdal.Open(str(trial[key])).GetMetadataItem("TIFFTAG_IMAGEDESCRIPTION") for key in RASTERS]
    for key in LAYERS:
        dataset = ogr.Open(str(trial[key]))
        notices.append(dataset.GetLayer().GetMetadataItem("DESCRIPTION"))
    assert all("Simulated" in notice and "no accuracy may be claimed" in notice for notice in notices)


def test_a_later_cut_keeps_the_layout_and_has_more_clover(trial, tmp_path):
    later = generate(tmp_path, cut=4)
    for key in ("plots", "ground_points"):
        assert later[key].read_bytes() == trial[key].read_bytes()
    pairs = list(zip(features(trial["subplots"]), features(later["subplots"])))
    assert all(old["subplot"] == new["subplot"] and old["shape"].Equals(new["shape"]) for old, new in pairs)
    assert {new["cut"] for _, new in pairs} == {4}
    assert np.mean([new["true_clover_cover"] - old["true_clover_cover"] for old, new in pairs]) > 0.08


def test_one_thread_writes_the_same_bytes_over_another_seed(trial, tmp_path):
    assert generate(tmp_path, seed=2)["rgb"].read_bytes() != trial["rgb"].read_bytes()
    again = generate(tmp_path, threads=1)
    assert [key for key in trial if again[key].read_bytes() != trial[key].read_bytes()] == []


@pytest.mark.parametrize(("options", "remedy"), [({"cut": 6}, "1 to 5"), ({"seed": -1}, "0 or more")])
def test_impossible_options_are_refused(tmp_path, options, remedy):
    with pytest.raises(SwardMapError, match=remedy):
        generate(tmp_path, **options)


def test_cancelling_early_writes_nothing(tmp_path):
    class Cancelling(Listener):
        def cancelled(self) -> bool:
            return True

    with running(Cancelling()) as runner, pytest.raises(CancelledError):
        write_trial(tmp_path, runner)
    assert not list(tmp_path.iterdir())
