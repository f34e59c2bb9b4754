"""Styles, formats and places of outputs."""

import shutil

import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsVectorLayer

from support import Log, blotches, box, column, made, raster, records, run, vector


@pytest.fixture
def classified(tmp_path):
    return vector(tmp_path / "objects.gpkg", [box(0, 0, 4, 4), box(4, 0, 8, 4)], **{"class": ["white clover", "grass"]})


def test_files_open_styled(tmp_path, classified):
    mosaic = raster(tmp_path / "mosaic.tif", blotches(4, 8))
    class_map = QgsRasterLayer(made("classmap", INPUT=classified, REFERENCE=mosaic, OUTPUT=tmp_path / "map.tif"))
    assert [entry.label for entry in class_map.renderer().classes()] == ["grass", "white clover"]
    indices = QgsRasterLayer(made("vegetationindices", INPUT=mosaic, OUTPUT=tmp_path / "indices.tif"))
    assert indices.renderer().type() == "singlebandpseudocolor"
    stack = QgsRasterLayer(made("stackrasters", INPUT=[indices.source(), mosaic], OUTPUT=tmp_path / "stack.tif"))
    assert stack.renderer().usesBands() == [5, 6, 7]


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_the_plot_style_finds_its_column(tmp_path, classified, suffix):
    plots = vector(tmp_path / "plots.gpkg", [box(3, 0, 7, 4)])
    layer = QgsVectorLayer(made("coverfraction", INPUT=classified, PLOTS=plots, OUTPUT=tmp_path / f"cover{suffix}"))
    assert column(layer, layer.renderer().classAttribute().strip('"')) == [0.25]
    assert layer.labelsEnabled()


def test_the_next_step_finds_its_features_in_a_shapefile(tmp_path):
    names = ["Red edge-705", "Red edge-740", "saturation"]
    values = np.repeat(np.arange(40) % 2, 2) * np.array([0, 0, 100])[:, None, None] + blotches(2, 80) // 20
    squares = vector(tmp_path / "squares.gpkg", [box(2 * i, 0, 2 * i + 2, 2) for i in range(40)], label=["a", "b"] * 20)
    image, log = raster(tmp_path / "in.tif", values.astype(np.uint8), names), Log()
    whole = made("shapeindices", INPUT=made("zonalstatistics", INPUT=squares, RASTER=image))
    cut = made(
        "shapeindices",
        log,
        INPUT=made("zonalstatistics", log, INPUT=squares, RASTER=image, OUTPUT=tmp_path / "a.shp"),
        OUTPUT=tmp_path / "b.shp",
    )
    assert list(records(cut)[0].values()) == pytest.approx(list(records(whole)[0].values()))
    assert "saturation_mean as sa" in log.text
    for trained_on, applied_to in ((whole, cut), (cut, whole)):
        log = Log()
        model = run("trainclassifier", log, INPUT=trained_on, TREES=20, FOLDS=0, OUTPUT_MODEL="TEMPORARY_OUTPUT")
        assert "21 features" in log.text
        assert column(made("classify", INPUT=applied_to, MODEL=model["OUTPUT_MODEL"]), "class") == ["a", "b"] * 20


@pytest.mark.parametrize("address", ["{}|layername=shapes", "ogr:dbname='{}' table=\"shapes\" (geom)"])
def test_a_second_layer_in_the_inputs_geopackage(classified, address):
    made("shapeindices", INPUT=classified, OUTPUT=address.format(classified))
    assert column(f"{classified}|layername=shapes", "area") == [16, 16]
    assert ogr.Open(classified).GetLayerCount() == 2


def test_a_table_is_replaced_but_never_the_input(tmp_path, classified):
    for _ in range(2):
        made("shapeindices", INPUT=classified, OUTPUT=f"{tmp_path / 'new/db.gpkg'}|layername=shapes")
    assert column(tmp_path / "new/db.gpkg", "area") == [16, 16]
    assert ogr.Open(str(tmp_path / "new/db.gpkg")).GetLayerCount() == 1
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        made("shapeindices", INPUT=tmp_path / "new/db.gpkg", OUTPUT=f"{tmp_path / 'new/db.gpkg'}|layername=shapes")


def test_a_full_disk_leaves_the_earlier_table(tmp_path, small_disk, classified):
    output = f"{small_disk / 'db.gpkg'}|layername=shapes"
    made("shapeindices", INPUT=classified, OUTPUT=output)
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 100_000))
    with pytest.raises(QgsProcessingException, match="disk has room"):
        made("shapeindices", INPUT=vector(tmp_path / "many.gpkg", [box(0, 0, 1, 1)] * 3000), OUTPUT=output)
    assert column(output, "area") == [16, 16]


def test_the_users_own_files_beside_an_output_are_left_alone(tmp_path, classified):
    mosaic, theirs = (
        raster(tmp_path / "june.tif", blotches(4, 8)),
        [tmp_path / "june.qml", tmp_path / ".swardmap-env/lib/a"],
    )
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    made("zonalstatistics", INPUT=classified, RASTER=mosaic, OUTPUT=tmp_path / "june.gpkg")
    assert [path.read_text() for path in theirs] == ["mine", "mine"]
