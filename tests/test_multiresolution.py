import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from scipy import ndimage
from skimage.measure import label

from support import (
    Log,
    blotches,
    box,
    class_names,
    field,
    identical_share,
    labels_in,
    metrics,
    raster,
    run,
    vector,
)
from swardmap.core.recipes.model_file import load_model
from swardmap.core.recipes.recipe import Merging
from swardmap.core.segmentation import sweep
from swardmap.core.segmentation.best_fit import Criterion, merge_best_fits, pixel_graph
from swardmap.core.tiles import TILE_SIZE, Window
from swardmap.core.workflows import scales


def segment(path, scale, **more):
    results = run("multiresolution", INPUT=path, SCALE=scale, OUTPUT_LABELS="TEMPORARY_OUTPUT", **more)
    return labels_in(results["OUTPUT_LABELS"])


def clouds(height, width, seed=0):
    """Structure at all sizes, and none along the axes."""
    random = np.random.default_rng(seed)
    layers = (s * ndimage.gaussian_filter(random.normal(size=(3, height, width)), (0, s, s)) for s in (1, 3, 9))
    return (128 + 50 * sum(layers)).clip(1, 255).astype(np.uint8)


def merging_costs(values, labels, shape=0.1, compactness=0.5, weights=(1, 1, 1)):
    """Of every two neighbours, from the definitions. Also returns their labels."""
    framed, count = np.pad(labels, 1), labels.max() + 1
    sides = np.hstack(
        [[framed[:, :-1].ravel(), framed[:, 1:].ravel()], [framed[:-1].ravel(), framed[1:].ravel()]],
    )
    sides = np.sort(sides[:, sides[0] != sides[1]], axis=0)
    keys, shared = np.unique((sides[0] * count + sides[1])[sides[0] > 0], return_counts=True)
    a, b = np.divmod(keys, count)
    n, length = np.bincount(labels.ravel()), np.bincount(sides.ravel())
    planes = np.nan_to_num(values.astype(float)).reshape(len(values), -1)
    sums, squares = (np.array([np.bincount(labels.ravel(), plane**k) for plane in planes]) for k in (1, 2))
    boxes = np.array([[0] * 4] + [[y.start, x.start, -y.stop, -x.stop] for y, x in ndimage.find_objects(labels)])

    def h(n, length, sums, squares, boxes):
        colour = np.array(weights) @ np.sqrt((n * squares - sums**2).clip(0))
        form = compactness * length * np.sqrt(n) + (1 - compactness) * n * length / (-2 * boxes.sum(axis=1))
        return (1 - shape) * colour + shape * form

    one, other = ((n[i], length[i], sums[:, i], squares[:, i], boxes[i]) for i in (a, b))
    both = [mine + theirs for mine, theirs in zip(one[:4], other)]
    both[1] -= 2 * shared
    return h(*both, np.minimum(one[4], other[4])) - h(*one) - h(*other), a, b


def in_one_piece(values, scale):
    valid, criterion = np.ones(values.shape[1:], bool), Criterion(scale, 0.1, 0.5, (1,) * len(values))
    graph = pixel_graph(values.astype(np.float32), valid, Window(0, 0, *valid.shape[::-1]), criterion)
    return merge_best_fits(*graph, ~valid.ravel(), criterion).places.reshape(valid.shape) + 1


@pytest.mark.parametrize(
    ("values", "threshold", "apart"),
    [([[10, 20]], 3.004041, [[1, 2]]), ([[10, 0, 20], [12, 14, 24]], 3.966687, [[1, 0, 2], [1, 1, 2]])],
)
def test_worked_examples(tmp_path, values, threshold, apart):
    path = raster(tmp_path / "in.tif", np.array(values, np.uint8), nodata=0)
    assert segment(path, threshold - 1e-5).tolist() == apart
    assert segment(path, threshold + 1e-5).max() == 1
    assert merging_costs(np.array([values]), np.array(apart), weights=[1])[0] == pytest.approx([threshold**2])


def test_the_cycles_are_those_of_the_definition():
    values = (np.random.default_rng(1).random((3, 24, 30)) * 40).astype(np.float32)
    labels = np.arange(1, 24 * 30 + 1).reshape(24, 30)
    while True:
        costs, a, b = merging_costs(values, labels)
        least, renamed = np.full(labels.max() + 1, np.inf), np.arange(labels.max() + 1)
        np.minimum.at(least, np.append(a, b), np.tile(costs, 2))
        mutual = (costs == least[a]) & (costs == least[b]) & (costs < 81)
        if not mutual.any():
            break
        renamed[b[mutual]] = a[mutual]
        labels = np.unique(renamed, return_inverse=True)[1][labels]
    assert 5 < labels.max() < 100
    np.testing.assert_array_equal(in_one_piece(values, 9), labels)


@pytest.fixture(scope="module")
def holed(tmp_path_factory):
    """Nine tiles, of which one is empty, with holes on the seams."""
    values = clouds(1060, 1100).astype(np.float32)
    values[:, 500:1030, 505:1030] = values[:, 100:130, 490:512] = np.nan
    values[1, np.random.default_rng(0).random(values.shape[1:]) < 0.01] = np.nan
    return values, raster(tmp_path_factory.mktemp("holed") / "in.tif", values)


@pytest.mark.parametrize(
    ("scale", "shape", "compactness", "weights", "rings"),
    [
        (8, 0.1, 0.5, (1, 1, 1), 6),
        (20, 0.7, 0.2, (2, 0, 2), 0),
        (15, 0.1, 0.5, (1, 1, 1), 1),
        (150, 0, 1, (1, 1, 3), 6),
    ],
)
def test_no_two_neighbours_could_still_merge(holed, monkeypatch, scale, shape, compactness, weights, rings):
    """With few rings, shelves have to be fetched back."""
    monkeypatch.setattr(sweep, "RINGS", rings)
    monkeypatch.setattr(sweep, "BATCH", 2000)
    values, path = holed
    labels = segment(path, scale, SHAPE=shape, COMPACTNESS=compactness, WEIGHTS=",".join(map(str, weights)))
    assert ((labels == 0) == np.isnan(values).any(axis=0)).all()
    assert label(labels, connectivity=1).max() == labels.max() > 20
    assert merging_costs(values, labels, shape, compactness, weights)[0].min() >= scale**2 * (1 - 1e-7)


def test_threads_and_memory_do_not_change_the_labels(holed, monkeypatch):
    results = []
    for threads, memory in (("1", "2048"), ("2", "2048"), ("5", "64")):
        monkeypatch.setenv("SWARDMAP_THREADS", threads)
        monkeypatch.setenv("SWARDMAP_MEMORY_MB", memory)
        results.append(segment(holed[1], 12))
    assert all(np.array_equal(results[0], other) for other in results[1:])


@pytest.mark.parametrize(("is_uniform", "scale"), [(False, 10), (False, 40), (False, 120), (True, 3), (True, 30)])
def test_boundaries_are_no_commoner_on_tile_lines(tmp_path, is_uniform, scale):
    values = np.full((1, 1600, 1600), 90, np.uint8) if is_uniform else clouds(1600, 1600)
    labels = segment(raster(tmp_path / "in.tif", values), scale)
    shares = ((labels[1:] != labels[:-1]).mean(axis=1) + (labels[:, 1:] != labels[:, :-1]).mean(axis=0)) / 2
    by_offset = shares[30 : 30 + 3 * TILE_SIZE].reshape(3, TILE_SIZE).mean(axis=0)
    seam = TILE_SIZE - 31
    assert labels.max() > 10
    assert by_offset[seam - 2 : seam + 3].max() < by_offset.mean() + 3.5 * by_offset.std()


def test_without_shape_a_uniform_area_is_one_segment(tmp_path):
    assert segment(raster(tmp_path / "in.tif", np.full((1100, 1100), 90, np.uint8)), 1, SHAPE=0).max() == 1


def test_tiles_mostly_agree_with_one_piece(tmp_path):
    values = clouds(700, 1100)
    assert identical_share(segment(raster(tmp_path / "in.tif", values), 12), in_one_piece(values, 12)) > 0.9


def test_a_mask_is_like_nodata(tmp_path):
    picture = blotches(60, 80)
    framed = np.zeros_like(picture)
    framed[:, 10:50, 20:70] = picture[:, 10:50, 20:70]
    mask = vector(tmp_path / "mask.gpkg", [box(20, 10, 70, 50)])
    np.testing.assert_array_equal(
        segment(raster(tmp_path / "all.tif", picture), 15, MASK=mask),
        segment(raster(tmp_path / "framed.tif", framed, nodata=0), 15),
    )


def test_weights(tmp_path):
    picture, log = blotches(60, 80), Log()
    path, faint = raster(tmp_path / "in.tif", picture), raster(tmp_path / "faint.tif", picture / np.float32(256))
    np.testing.assert_array_equal(segment(faint, 15, WEIGHTS="256"), segment(path, 15))
    segment(faint, 15, log=log)
    assert "multiply WEIGHTS by about" in log.text
    for weights in ("1, 2", "1, -1, 1", "0", "heavy"):
        with pytest.raises(QgsProcessingException, match="one for each of"):
            segment(path, 15, WEIGHTS=weights)


@pytest.mark.parametrize("recipe", ["default", "pranga2024"])
def test_the_workflow_and_its_saved_model(tmp_path, recipe):
    inputs, log, model = field(tmp_path), Log(), tmp_path / "model.swardmodel"
    settings = {"SEGMENTER": "multiresolution", "SCALE": 12, "SHAPE": 0.2, "RECIPE": recipe, "TREES": 20}
    outputs = {"OUTPUT_MODEL": model, "OUTPUT_MAP": tmp_path / "map.tif"}
    found = metrics("mapspecies", log, **inputs, **settings, GROUP_FIELD="row", **outputs)
    assert found["overall_accuracy"] > 0.9
    assert "scale 12, shape 0.2" in log.text and "multiresolution" in found["page"]
    assert load_model(model).recipe.segmenting == Merging(12, 0.2, 0.5)
    run("applymodel", INPUT=inputs["INPUT"], PLOTS=inputs["PLOTS"], MODEL=model, OUTPUT_MAP=tmp_path / "again.tif")
    np.testing.assert_array_equal(class_names(tmp_path / "again.tif"), class_names(tmp_path / "map.tif"))


def test_rate_of_change_and_suggestions():
    rising = np.array([10, 10.5, 10.6, 11.2])
    np.testing.assert_allclose(scales.rates_of_change(rising), [np.nan, 5, 0.952381, 5.660377], rtol=1e-6)
    assert scales.automatic_level(rising) is None
    levelling = np.append(rising, [11.3, 11.3, 12])
    assert scales.automatic_level(levelling) == 4
    assert scales.peak_levels(scales.rates_of_change(levelling)) == [3]


def test_estimatescale_finds_the_patches(tmp_path):
    values = np.random.default_rng(0).integers(20, 230, (3, 6, 6)).repeat(16, axis=1).repeat(16, axis=2)
    values = (values + np.random.default_rng(1).integers(-4, 5, values.shape)).astype(np.uint8)
    path = raster(tmp_path / "in.tif", values)
    found = metrics("estimatescale", INPUT=path, MIN_SCALE=2, MAX_SCALE=40, STEP=2)
    labels = segment(path, found["results"]["SCALE"])
    assert labels.max() == 36
    expected = np.mean([band[labels == number].std() for band in values for number in range(1, 37)])
    assert found["local_variance"][found["scales"].index(found["scale"])] == pytest.approx(expected)
    assert found["page"].count("data:image/png") == len({found["automatic_scale"], *found["peak_scales"]})
    with pytest.raises(QgsProcessingException, match="there are 0 scales"):
        metrics("estimatescale", INPUT=path, MIN_SCALE=50, MAX_SCALE=10)


def test_estimatescale_samples_a_large_image(holed, monkeypatch):
    monkeypatch.setattr(scales, "MOST_BLOCKS", 2)
    found = metrics("estimatescale", INPUT=holed[1], MIN_SCALE=10, MAX_SCALE=30, STEP=10)
    assert found["sampled_blocks"] == 2
    assert found["scale"] is None and "No scale stands out" in found["page"]


def test_automatic_weights_bring_the_brightness_to_100_and_leave_the_height(tmp_path):
    colour = blotches(60, 70).astype(np.float32) / 256
    height = blotches(60, 70, 1, seed=1).astype(np.float32) / 8
    path = raster(tmp_path / "stack.tif", [*colour, *height], ["red", "green", "blue", "height"])
    weight = 100 / float(np.median(colour.mean(axis=0)))
    expected = segment(path, 15, WEIGHTS=f"{weight},{weight},{weight},1")
    np.testing.assert_array_equal(segment(path, 15, WEIGHTS="auto"), expected)


def test_the_wetland_model_maps_alike_whatever_the_value_scale(tmp_path):
    inputs, maps, log = field(tmp_path), [], Log()
    source = gdal.Open(inputs["INPUT"])
    for name, values in {
        "bytes": source.ReadAsArray(),
        "words": source.ReadAsArray().astype(np.uint16) * 257,
        "reflectance": source.ReadAsArray().astype(np.float32) / 255,
    }.items():
        mosaic = raster(tmp_path / f"{name}.tif", values, ["red", "green", "blue"], transform=source.GetGeoTransform())
        run("wetlandvegetation", log, INPUT=mosaic, LABELS=inputs["LABELS"], FOLDS=0, OUTPUT_MAP=tmp_path / "map.tif")
        maps.append(class_names(tmp_path / "map.tif"))
    assert all((other == maps[0]).mean() > 0.97 for other in maps[1:])
    assert "shape decides" not in log.text
