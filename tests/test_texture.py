"""The features of the wetland and crop studies: texture, object shape, brightness and several dates."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from skimage.feature import graycomatrix, graycoprops

from support import RGB, Log, band_names, blotches, box, column, made, pixels, raster, records, ring, run, vector
from swardmap.core.features.columns import OBJECT_COLUMNS, OBJECT_TEXTURES, feature_family
from swardmap.core.short_names import short_name

# scikit-image's angles turn clockwise on the screen.
THEIR_ANGLES = {"0": [0], "45": [135], "90": [90], "135": [45], "all": [0, 45, 90, 135]}
FOUR = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]], np.uint8)


def counts(grey, levels, direction="all"):
    """Pixels of the level `levels` are in no pair."""
    angles = np.radians(THEIR_ANGLES[direction])
    return graycomatrix(grey.astype(np.uint16), [1], angles, levels + 1, symmetric=True)[:-1, :-1, 0].sum(axis=2)


def measures(matrix):
    """With the variance second. Older versions of scikit-image lack the first three."""
    if not matrix.any():
        return [np.nan] * 8
    shares, levels = matrix / matrix.sum(), np.arange(len(matrix))[:, None]
    mean, filled = (levels * shares).sum(), shares[shares > 0]
    theirs = ("homogeneity", "contrast", "dissimilarity", "ASM", "correlation")
    return [
        *(mean, ((levels - mean) ** 2 * shares).sum(), -(filled * np.log(filled)).sum()),
        *(graycoprops(shares[:, :, None, None], name)[0, 0] for name in theirs),
    ]


def assert_windows(texture, grey, levels, radius, places, direction="all"):
    for y, x in places:
        window = grey[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        expected = measures(counts(window, levels, direction)) if grey[y, x] < levels else [np.nan] * 8
        assert texture[:, y, x] == pytest.approx(expected, rel=1e-6, abs=1e-6, nan_ok=True), (y, x)


def textures_of(row, band):
    return np.array([row[f"{band}_glcm_{name}"] for name in OBJECT_TEXTURES], float)


@pytest.mark.parametrize("direction", THEIR_ANGLES)
def test_windows_agree_with_scikit_image(tmp_path, direction):
    values = blotches(12, 15)
    values[:, :6, :6] = 77
    output = made("texture", INPUT=raster(tmp_path / "in.tif", values), RADIUS=2, DIRECTION=direction)
    assert band_names(output)[:3] == ["grey_glcm_mean", "grey_glcm_variance", "grey_glcm_entropy"]
    assert_windows(pixels(output), values.sum(axis=0) // 24, 32, 2, np.ndindex(12, 15), direction)


@pytest.mark.parametrize(("radius", "levels"), [(1, 2), (3, 256), (50, 16)])
def test_windows_see_neither_seams_nor_nodata(tmp_path, radius, levels):
    values = blotches(530, 530, 1)[0]
    values[np.random.default_rng(0).random(values.shape) < 0.2] = 0
    values[:4, :4], values[1, 1] = 0, 99
    texture = pixels(made("texture", INPUT=raster(tmp_path / "in.tif", values, nodata=0), RADIUS=radius, LEVELS=levels))
    near = (0, 1, 509, 511, 512, 514, 529)
    grey = np.where(values == 0, levels, values.astype(int) * levels // 256)
    assert_windows(texture, grey, levels, radius, [(y, x) for y in near for x in near])
    assert np.isnan(texture[:, values == 0]).all()
    moved = raster(tmp_path / "moved.tif", values[100:, 100:], nodata=0)
    same = pixels(made("texture", INPUT=moved, RADIUS=radius, LEVELS=levels))
    assert np.array_equal(same[:, 50:, 50:], texture[:, 150:, 150:], equal_nan=True)


@pytest.mark.parametrize("band", ["2", "green", "G"])
def test_a_band_by_number_name_or_role(tmp_path, band):
    values = blotches(8, 8)
    output = made("texture", INPUT=raster(tmp_path / "in.tif", values), BAND=band)
    assert band_names(output)[0] == "green_glcm_mean"
    assert_windows(pixels(output), values[1] // 8, 32, 3, [(4, 4)])


def test_limits_are_logged_and_can_be_given(tmp_path):
    heights, log = np.random.default_rng(0).uniform(20, 30, (40, 40)).astype(np.float32), Log()
    image = raster(tmp_path / "dsm.tif", heights)
    sampled = pixels(made("texture", log, INPUT=image))
    low, high = log.text.split("levels from ")[1].split(". These")[0].split(" to ")
    assert np.array_equal(pixels(made("texture", INPUT=image, MINIMUM=float(low), MAXIMUM=float(high))), sampled)
    given = pixels(made("texture", INPUT=image, MINIMUM=21, MAXIMUM=29, LEVELS=8))
    assert_windows(given, np.floor(heights - 21).clip(0, 7), 8, 3, [(0, 0), (20, 20)])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({}, "Choose one in BAND"), ({"BAND": "nir"}, "has no band"), ({"BAND": "1", "MINIMUM": 300}, "MAXIMUM above")],
)
def test_messages(tmp_path, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        made("texture", INPUT=raster(tmp_path / "in.tif", blotches(4, 4, 2)), **parameters)


@pytest.mark.parametrize(
    ("corner", "both_inside", "expected"),
    [
        ((4, 4), False, (1.226190, 0.992246, 2.340669, 0.707143, 0.928571, 0.642857, 0.109694, 0.528430)),
        ((3, 2), True, (0.272727, 0.445362, 1.168518, 0.818182, 0.363636, 0.363636, 0.371901, 0.083333)),
        ((3, 2), False, (0.630435, 0.702749, 1.836012, 0.743478, 0.826087, 0.565217, 0.200378, 0.163636)),
    ],
)
def test_worked_examples_of_object_texture(tmp_path, corner, both_inside, expected):
    layer, image = vector(tmp_path / "p.gpkg", [box(0, 0, *corner)]), raster(tmp_path / "in.tif", FOUR, ["red"])
    (row,) = records(made("objecttexture", INPUT=layer, RASTER=image, BOTH_INSIDE=both_inside))
    assert textures_of(row, "red") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("both_inside", [False, True])
@pytest.mark.parametrize("direction", THEIR_ANGLES)
def test_objects_agree_with_scikit_image_across_seams_and_nodata(tmp_path, direction, both_inside):
    values = blotches(540, 530)
    gaps = np.random.default_rng(0).random(values.shape[1:]) < 0.1
    gaps[:9, :9] = True
    values[:, gaps] = 0
    # Overlapping, over a corner of four tiles, ending on a seam, in nodata, of one pixel, and off the image.
    boxes = [(20, 20, 40, 33), (30, 25, 50, 50), (500, 505, 525, 520), (490, 500, 512, 512), (-5, -5, 600, 600)]
    boxes += [(511, 3, 513, 60), (2, 2, 6, 6), (60, 60, 61, 61), (700, 0, 710, 10)]
    y, x = np.mgrid[:540, :530] + 0.5
    masks = [(x > x0) & (y > y0) & (x < x1) & (y < y1) for x0, y0, x1, y1 in boxes]
    masks.append((x > 490) & (y > 490) & (x + y < 1025.5))
    outlines = [*(box(*corners) for corners in boxes), f"POLYGON({ring([(490, 490), (535.5, 490), (490, 535.5)])})"]
    inputs = {"INPUT": vector(tmp_path / "p.gpkg", outlines), "RASTER": raster(tmp_path / "in.tif", values, nodata=0)}
    rows = records(made("objecttexture", **inputs, DIRECTION=direction, BOTH_INSIDE=both_inside))
    for band in (0, 2):
        grey = np.where(gaps, 256, values[band].astype(int))
        every = counts(grey, 256, direction)
        for row, inside in zip(rows, masks):
            matrix = counts(np.where(inside == both_inside, grey, 256), 256, direction)
            expected = measures(matrix if both_inside else every - matrix)
            expected[1] **= 0.5
            assert textures_of(row, RGB[band]) == pytest.approx(expected, abs=1e-7, nan_ok=True)


def test_worked_examples_of_object_shape(tmp_path):
    ell = ring([(0, 0), (0, 4), (1, 4), (1, 1), (3, 1), (3, 0)], 0.02)
    layer = vector(tmp_path / "p.gpkg", [box(0, 0, 4, 2, 0.02), f"POLYGON({ell})", box(0, 0, 1, 1, 0.02), None])
    image = raster(tmp_path / "in.tif", FOUR, pixel=0.02)
    block, ell, lone, nothing = (
        [row[name] for name in OBJECT_COLUMNS] for row in records(made("shapeindices", INPUT=layer, RASTER=image))
    )
    assert block[:4] == pytest.approx([1.060660, 1.271349, 0.666667, 1], abs=1e-6)
    assert ell[:3] == pytest.approx([1.428869, 1.027282, 0.652174], abs=1e-6)
    assert lone[:4] == pytest.approx([1, 1, 0, 1], abs=1e-6)
    assert nothing == [None] * 5


def test_object_shapes_are_those_of_the_pixels(tmp_path):
    image = raster(tmp_path / "in.tif", blotches(60, 60, cell=5))
    outputs = {"OUTPUT": "TEMPORARY_OUTPUT", "OUTPUT_LABELS": "TEMPORARY_OUTPUT"}
    segments = run("meanshift", INPUT=image, SPATIAL_RADIUS=2, RANGE_RADIUS=60, MIN_SIZE=3, **outputs)
    labels = np.pad(pixels(segments["OUTPUT_LABELS"]), 20)
    for row in records(made("shapeindices", INPUT=segments["OUTPUT"], RASTER=image)):
        inside = labels.ravel() == row["segment_id"]
        centres = np.indices(labels.shape).reshape(2, -1).T
        centres, count = centres - centres[inside].mean(axis=0), inside.sum()
        (less, more), axes = np.linalg.eigh(np.cov(centres[inside].T, bias=True))
        along, spreads = centres @ axes, np.array([less, more]) + 1 / 12
        radii = np.sqrt((along**2 / spreads).sum(axis=1) * np.sqrt(spreads.prod()) * np.pi / count)
        assert row["object_density"] == pytest.approx(count**0.5 / (1 + (less + more) ** 0.5))
        assert row["object_asymmetry"] == pytest.approx((more - less) / (more + less), abs=1e-5)
        assert row["object_roundness"] == pytest.approx(radii[inside].max() - radii[~inside].min(), abs=1e-6)
        if more > 1.001 * less:
            sides = np.ptp(along[inside], axis=0) + np.abs(axes).sum(axis=0)
            assert row["object_compactness"] == pytest.approx(sides.prod() / count)


def test_without_a_raster_pixels_are_infinitely_small(tmp_path):
    oval = [(9 * np.cos(angle) + 2 * np.sin(angle), np.sin(angle)) for angle in np.radians(np.arange(360))]
    layer = vector(tmp_path / "p.gpkg", [box(0, 0, 4, 2), f"POLYGON({ring(oval)})"])
    block, oval = records(made("shapeindices", INPUT=layer))
    expected = [1.060660, 4.8**0.5, 0.6, 1, (np.pi / 2) ** 0.5 - (np.pi / 4) ** 0.5]
    assert [block[name] for name in OBJECT_COLUMNS] == pytest.approx(expected, abs=1e-6)
    assert oval["object_roundness"] == pytest.approx(0, abs=1e-4)
    assert "object_density" not in records(made("shapeindices", INPUT=layer, OBJECT_MEASURES=False))[0]


def test_brightness_leaves_out_height_and_indices(tmp_path):
    values, layer = blotches(4, 4, 5).astype(np.float32), vector(tmp_path / "p.gpkg", [box(0, 0, 4, 4)])
    stack = raster(tmp_path / "stack.tif", values, [*RGB, "height", "ExG"])
    (row,) = records(made("zonalstatistics", INPUT=layer, RASTER=stack, STATISTICS=["median"], BRIGHTNESS=True))
    assert row["brightness_mean"] == pytest.approx(values[:3].mean())
    assert "red_mean" not in row
    with pytest.raises(QgsProcessingException, match="needs spectral bands"):
        made("zonalstatistics", INPUT=layer, RASTER=raster(tmp_path / "dsm.tif", values[3]), BRIGHTNESS=True)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_two_dates_in_one_table_are_all_features(tmp_path, suffix):
    layer = vector(tmp_path / "p.gpkg", [box(4 * i, 0, 4 * i + 4, 4) for i in range(20)], label=["a", "b"] * 10)
    for seed, date in enumerate(["aug", "sep_"]):
        image = raster(tmp_path / f"{date}.tif", blotches(4, 80, seed=seed))
        for tool in ("zonalstatistics", "objecttexture"):
            layer = made(tool, INPUT=layer, RASTER=image, PREFIX=date, OUTPUT=tmp_path / f"{date}{tool}{suffix}")
    log, stored = Log(), short_name if suffix == ".shp" else str
    run("trainclassifier", log, INPUT=layer, TREES=5, FOLDS=0, OUTPUT_MODEL="TEMPORARY_OUTPUT")
    assert "60 features" in log.text
    assert column(layer, stored("aug_red_glcm_asm")) != column(layer, stored("sep_red_glcm_asm"))
    with pytest.raises(QgsProcessingException, match="Choose another PREFIX"):
        made("zonalstatistics", INPUT=layer, RASTER=image, PREFIX="input")


FAMILIES = {
    "spectral": ["red_mean", "Red edge-705_std", "brightness_mean", "green_share_mean", "anything"],
    "index": ["ExG_raw_mean", "NDVI_std", "WI_mean", "ndvi"],
    "height": ["height_mean", "dsm_std", "elevation_max"],
    "geometry": ["area", "shape_index", "feret_mean", "object_asymmetry"],
    "texture": ["red_glcm_mean", "blue_glcm_dissimilarity", "grey_glcm_contrast_mean"],
    "context": ["brightness_near_mean", "greenness_ridge4_mean", "height_wide_mean"],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_families(family):
    for name in FAMILIES[family]:
        assert feature_family(name) == feature_family(f"aug_{name}") == family, name
        assert family == "context" or feature_family(short_name(name)) == family, name
