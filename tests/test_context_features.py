import numpy as np
import pytest
from scipy import ndimage

from support import RGB, box, made, meadow, raster, records, vector
from swardmap.core.features.filters import Field
from swardmap.core.tiles import Window


def features(tmp_path, name, picture, boxes, **options):
    polygons = vector(tmp_path / f"{name}.gpkg", [box(*corners) for corners in boxes])
    rows = records(made("contextfeatures", INPUT=polygons, RASTER=raster(tmp_path / f"{name}.tif", picture, **options)))
    return [{name: value for name, value in row.items() if name != "fid"} for row in rows]


def test_the_blur_is_scipys_over_the_valid_pixels():
    values = np.random.default_rng(0).random((1, 40, 48)).astype(np.float32)
    values[:, 10:14, 5:30] = np.nan
    blurred = Field.of(values, Window(0, 0, 48, 40)).halved(2).weighted
    sums = [
        ndimage.gaussian_filter(plane, 2, mode="constant", truncate=2.5)[::2, ::2]
        for plane in (np.nan_to_num(values[0]), np.isfinite(values[0]) * 1.0)
    ]
    np.testing.assert_allclose(blurred[..., 0] / blurred[..., 1], sums[0] / sums[1], rtol=1e-5)


def test_structure_agrees_with_scipy(tmp_path):
    picture = meadow(np.zeros((120, 120), bool))
    (found,) = features(tmp_path, "a", picture, [(40, 40, 80, 80)])
    root = np.sqrt(picture.mean(axis=0) / 102 + 0.05)
    smooth = ndimage.gaussian_filter(root, 1, truncate=3)
    gy, gx = np.gradient(smooth)
    xx, yy, xy, mean = (
        ndimage.gaussian_filter(plane, 2, truncate=2.5)[40:80, 40:80] for plane in (gx * gx, gy * gy, gx * gy, smooth)
    )
    energy = xx + yy + (1e-3 * mean) ** 2
    assert found["brightness_coherence1_mean"] == pytest.approx((np.hypot(xx - yy, 2 * xy) / energy).mean(), rel=1e-4)
    assert found["brightness_energy1_mean"] == pytest.approx(np.log(np.sqrt(energy) / mean).mean(), rel=1e-4)
    curving = sum(
        sign * found[f"brightness_{name}1_mean"]
        for sign, name in zip((1, 1, -1, -1), ("valley", "pit", "ridge", "blob"))
    )
    assert curving == pytest.approx((ndimage.laplace(smooth)[40:80, 40:80] / 2 / np.sqrt(energy)).mean(), abs=1e-4)


def test_blades_are_more_coherent_than_leaves(tmp_path):
    leaves, blades = features(
        tmp_path, "a", meadow(np.tile(np.arange(200) < 100, (80, 1))), [(20, 20, 60, 60), (140, 20, 180, 60)]
    )
    assert blades["brightness_coherence1_wide_mean"] > leaves["brightness_coherence1_wide_mean"] + 0.2


def test_tile_edges_leave_no_trace(tmp_path):
    picture = meadow(np.random.default_rng(0).random((800, 800)) < 0.5)
    across = features(tmp_path, "a", picture, [(500, 505, 530, 520), (512, 400, 513, 401)])
    inside = features(tmp_path, "b", picture[:, 256:, 256:], [(244, 249, 274, 264), (256, 144, 257, 145)])
    for first, second in zip(across, inside):
        assert first == pytest.approx(second, rel=1e-5, abs=1e-6)


def test_nodata_is_not_seen(tmp_path):
    picture = meadow(np.zeros((96, 96), bool))
    framed = np.random.default_rng(1).integers(0, 255, (4, 224, 224), np.uint8)
    framed[3], framed[:3, 64:160, 64:160], framed[3, 64:160, 64:160] = 0, picture, 255
    (alone,) = features(tmp_path, "a", picture, [(0, 0, 10, 10)])
    in_frame, outside = features(tmp_path, "b", framed, [(60, 60, 74, 74), (50, 50, 60, 60)], alpha=4)
    assert in_frame == pytest.approx(alone, rel=1e-5, abs=1e-6)
    assert set(outside.values()) == {None}


def test_a_flat_surface_has_no_structure_at_its_edge(tmp_path):
    (corner,) = features(tmp_path, "a", np.full((3, 50, 50), 0.3, np.float32), [(0, 0, 3, 3)], names=RGB)
    assert corner["greenness_wide_mean"] == pytest.approx(0, abs=1e-6)
    assert max(value for name, value in corner.items() if "gradient" in name or "ridge" in name) < 1e-2
