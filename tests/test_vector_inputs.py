"""Layers and sheets as users really have them."""

import csv

import numpy as np
import pytest
from osgeo import gdal
from qgis import core as q

from support import NORTH, WEST, E, Log, box, column, made, metrics, raster, records, ring, run, vector
from swardmap.core.values import Categories, numbers


@pytest.fixture
def image(tmp_path):
    return raster(tmp_path / "e.tif", E)


@pytest.fixture
def layer(tmp_path):
    loaded = q.QgsVectorLayer(
        vector(tmp_path / "p.gpkg", [box(i, 0, i + 1, 1) for i in range(3)], name=list("abc")), "p"
    )
    q.QgsProject.instance().addMapLayer(loaded)
    yield loaded
    q.QgsProject.instance().removeAllMapLayers()


def means(source, image, *others):
    rows = records(made("zonalstatistics", INPUT=source, RASTER=image, STATISTICS="mean"))
    return [tuple(row[name] for name in ("e_mean", *others)) if others else row["e_mean"] for row in rows]


def test_selection_and_filter(layer, image):
    layer.selectByExpression("name = 'b'")
    assert means(q.QgsProcessingFeatureSourceDefinition(layer.id(), True), image) == [12]
    layer.setSubsetString("name != 'b'")
    assert means(layer, image) == [10, 14]


def test_unsaved_edits(tmp_path, layer, image):
    layer.startEditing()
    layer.deleteFeature(1)
    layer.changeGeometry(2, q.QgsGeometry.fromWkt(box(4, 2, 5, 3)))
    for name in "de":
        added = q.QgsVectorLayerUtils.createFeature(layer, q.QgsGeometry.fromWkt(box(5, 4, 6, 5)), {1: name})
        layer.addFeature(added)
    rows = records(made("zonalstatistics", INPUT=layer, RASTER=image, OUTPUT=tmp_path / "out.gpkg"))
    assert sorted((row["name"], row["e_mean"]) for row in rows) == [("b", 90), ("c", 14), ("d", 80), ("e", 80)]
    layer.rollBack()


def test_joined_and_virtual_fields(tmp_path, layer, image):
    book = q.QgsVectorLayer(vector(tmp_path / "book.gpkg", [None] * 3, name=list("cba"), mix=list("xyz")), "book")
    q.QgsProject.instance().addMapLayer(book)
    join = q.QgsVectorLayerJoinInfo()
    join.setJoinLayer(book)
    join.setJoinFieldName("name")
    join.setTargetFieldName("name")
    layer.addJoin(join)
    layer.addExpressionField(
        "upper(name)", layer.fields().field("name").__class__("big", layer.fields().field("name").type())
    )
    assert means(layer, image, "book_mix", "big") == [(10, "z", "A"), (12, "y", "B"), (14, "x", "C")]


def test_a_memory_layer_a_second_layer_and_an_assigned_crs(tmp_path, layer, image):
    assert means(layer.materialize(q.QgsFeatureRequest()), image) == [10, 12, 14]
    second = vector(tmp_path / "second.gpkg", [box(4, 2, 5, 3)])
    gdal.VectorTranslate(str(tmp_path / "first.gpkg"), vector(tmp_path / "one.gpkg", [box(0, 0, 1, 1)]))
    gdal.VectorTranslate(str(tmp_path / "first.gpkg"), second, accessMode="update")
    assert means(f"{tmp_path / 'first.gpkg'}|layername=second", image) == [90]
    mislabelled = q.QgsVectorLayer(vector(tmp_path / "wrong.gpkg", [box(4, 2, 5, 3)], crs="EPSG:32632"))
    mislabelled.setCrs(q.QgsCoordinateReferenceSystem("EPSG:32631"))
    assert means(mislabelled, image) == [90]


SQUARE = ring([(0, 0), (3, 0), (3, 2), (0, 2)])
SAME_GROUND = {
    "multipart": f"MULTIPOLYGON(({ring([(0, 0), (1, 0), (1, 2), (0, 2)])}),({ring([(1, 0), (3, 0), (3, 2), (1, 2)])}))",
    "overlapping parts": f"MULTIPOLYGON(({SQUARE}),({ring([(1, 0), (2, 0), (2, 2), (1, 2)])}))",
    "z": "POLYGON Z(" + SQUARE.replace(",", " 7,").replace(")", " 7)") + ")",
    "curve polygon": f"CURVEPOLYGON(COMPOUNDCURVE({SQUARE}))",
    "tiny twist": f"POLYGON({ring([(0, 0), (3.0001, 0), (3, -0.0001), (3, 2), (0, 2)])})",
    "spike": f"POLYGON({ring([(0, 0), (3, 0), (5, 3), (3, 0), (3, 2), (0, 2)])})",
    "repeated point": f"POLYGON({ring([(0, 0), (3, 0), (3, 0), (3, 2), (0, 2)])})",
}


@pytest.mark.parametrize("crs", [None, "EPSG:31370"])
@pytest.mark.parametrize("name", SAME_GROUND)
def test_awkward_polygons(tmp_path, image, name, crs):
    path = vector(tmp_path / "p.gpkg", [SAME_GROUND[name]], to=crs)
    assert means(path, image) == [15]
    assert column(made("shapeindices", INPUT=path), "area") == pytest.approx([6], rel=2e-3)


def test_holes_and_true_curves(tmp_path, image):
    holed = f"POLYGON({ring([(3, 1), (6, 1), (6, 4), (3, 4)])},{ring([(4, 2), (5, 2), (5, 3), (4, 3)])})"
    assert means(vector(tmp_path / "holed.gpkg", [holed]), image) == [np.mean([51, 53, 55, 52, 56, 26, 58, 57])]
    x, y = WEST + 4.5, NORTH - 2.5
    circle = vector(
        tmp_path / "circle.gpkg", [f"CURVEPOLYGON(CIRCULARSTRING({x - 1.2} {y},{x + 1.2} {y},{x - 1.2} {y}))"]
    )
    assert means(circle, image) == [np.mean([53, 52, 90, 56, 58])]
    assert column(made("shapeindices", INPUT=circle), "area") == pytest.approx([np.pi * 1.44], rel=1e-3)


@pytest.mark.parametrize("fids", [[1, 1, 2], ["a", "b", "c"]])
def test_a_fid_column_that_is_no_key_loses_no_row(tmp_path, layer, image, fids):
    merged = q.QgsVectorLayer(
        f"Polygon?crs=EPSG:32631&field=fid:{'integer' if fids[0] == 1 else 'string'}", "", "memory"
    )
    for fid, feature in zip(fids, layer.getFeatures()):
        merged.dataProvider().addFeature(q.QgsVectorLayerUtils.createFeature(merged, feature.geometry(), {0: fid}))
    saved = made("zonalstatistics", INPUT=merged, RASTER=image, OUTPUT=tmp_path / "out.gpkg")
    assert (column(saved, "input_fid"), column(saved, "e_mean")) == (fids, [10, 12, 14])


def labelled(tmp_path, labels, **more):
    values = [i % 3 + i / 1000 for i in range(len(labels))]
    return vector(
        tmp_path / "t.gpkg", [box(i, 0, i + 1, 1) for i in range(len(labels))], label=labels, x_mean=values, **more
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["trèfle blanc", "牧草", "a, b"] * 6, ["trèfle blanc", "牧草", "a, b"]),
        ([10, 2, 300] * 6, ["10", "2", "300"]),
        (["Clover", "grass", "soil"] * 5 + ["clover ", " GRASS", None], ["Clover", "grass", "soil"]),
    ],
)
def test_class_names_are_kept(tmp_path, image, labels, expected):
    log, table = Log(), labelled(tmp_path, labels)
    model = run("trainclassifier", log, INPUT=table, TREES=9, FOLDS=0, OUTPUT_MODEL="TEMPORARY_OUTPUT")["OUTPUT_MODEL"]
    classified = made("classify", INPUT=table, MODEL=model)
    assert column(classified, "class") == expected * 6
    assert ("“clover ” is read as the class “Clover”" in log.text and "1 rows have no class" in log.text) == (
        None in labels
    )
    class_map, plot = (
        made("classmap", INPUT=classified, REFERENCE=image),
        vector(tmp_path / "plot.gpkg", [box(0, 0, 3, 1)]),
    )
    (row,) = records(made("coverfraction", INPUT=class_map, PLOTS=plot, NOT_VEGETATION=expected[2]))
    assert [row[f"share_{name}"] for name in expected[:2]] == [0.5, 0.5]


def test_groups_that_cannot_validate_everything(tmp_path):
    table = labelled(tmp_path, list("abc" * 3 + "abb" * 6), rep=[i // 9 for i in range(27)], one=[1] * 27)
    figures = metrics("trainclassifier", INPUT=table, GROUP_FIELD="rep", TREES=9)
    assert len(figures["validation"]["folds"]) == 3
    assert "All samples of c are in one fold" in figures["page"] and figures["producers_accuracy"]["c"] == 0
    with pytest.raises(q.QgsProcessingException, match="in one group"):
        run("trainclassifier", INPUT=table, GROUP_FIELD="one")
    with pytest.raises(q.QgsProcessingException, match="only one class"):
        run("trainclassifier", INPUT=table, CLASS_FIELD="one")


def test_a_formula_as_a_class_stays_text(tmp_path):
    table = labelled(tmp_path, ["=1+1", "-x", 'it\'s "so"'] * 4)
    model = run("trainclassifier", INPUT=table, TREES=9, FOLDS=0, OUTPUT_MODEL="TEMPORARY_OUTPUT")["OUTPUT_MODEL"]
    sheet = made("classify", INPUT=table, MODEL=model, OUTPUT=tmp_path / "out.csv")
    with open(sheet, encoding="utf-8-sig") as file:
        assert [row["class"] for row in csv.DictReader(file)][:3] == ["'=1+1", "'-x", 'it\'s "so"']
    assert set(metrics("trainclassifier", INPUT=sheet, TREES=9, FOLDS=0)["samples"]) == {"=1+1", "-x", 'it\'s "so"'}
    quoted = vector(tmp_path / "quoted.gpkg", [box(0, 0, 1, 1)], **{"class": ['clover" || 1 --']})
    cover = q.QgsVectorLayer(made("coverfraction", INPUT=quoted, PLOTS=quoted, OUTPUT=tmp_path / "cover.gpkg"))
    context = q.QgsExpressionContext()
    context.setFeature(next(cover.getFeatures()))
    assert q.QgsExpression(cover.labeling().settings().fieldName).evaluate(context) == "100 %"


CLEAN = "plot,share\n7,0.35\n8,0.2\n9,0.5\n10,0.125\n11,0.61\n"
SHEETS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CR line ends": CLEAN.replace("\n", "\r"),
    "typed title": "Harvest of 6 May\n\n" + CLEAN,
    "title from Excel": "\ufeffHarvest, cut 1;\r\n;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "remarks": "# Exported: 6 May 2024\nOperator: J K L\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n9", "\n\n,\n9") + ",\n\n",
    "NA": CLEAN + "12,NA\n",
    "text": '"plot","share"\n"7"," 0.35"\n"8","0.2 "\n"9","\'0.5"\n"10","0.125"\n"11","0.61"\n',
    "ids": CLEAN.replace("7,", "07,").replace("8,", "8.0,"),
    "per cents": "plot;share\n7;35 %\n8;20%\n9;50\u00a0%\n10;12,5 %\n11;61 %\n",
    "spaced headings": CLEAN.replace("plot,share", "Plot , Share"),
}


def calibrated(tmp_path, sheet, log=None, **columns):
    frames = vector(
        tmp_path / "frames.gpkg", [box(0, 0, 1, 1)] * 6, plot=range(7, 13), share_clover=[0.4, 0.3, 0.7, 0.1, 0.8, 0.5]
    )
    joining = {"PLOT_ID_FIELD": "plot", "HARVEST_ID_FIELD": "plot", "TARGET_FIELD": "share", **columns}
    return run("calibratedrymatter", log, INPUT=frames, HARVEST=sheet, **joining)["SLOPE"]


SLOPE = np.polyfit([0.4, 0.3, 0.7, 0.1, 0.8], [0.35, 0.2, 0.5, 0.125, 0.61], 1)[0]


@pytest.mark.parametrize("name", SHEETS)
def test_harvest_sheets(tmp_path, name):
    (tmp_path / "harvest.csv").write_bytes(SHEETS[name].encode())
    assert calibrated(tmp_path, tmp_path / "harvest.csv") == pytest.approx(SLOPE)


def test_an_empty_first_line(tmp_path):
    sheet = tmp_path / "harvest.csv"
    sheet.write_text("\n" + CLEAN)
    if q.QgsVectorLayer(str(sheet)).isValid():
        assert calibrated(tmp_path, sheet) == pytest.approx(SLOPE)
    else:
        with pytest.raises(q.QgsProcessingException, match="header in its first line"):
            calibrated(tmp_path, sheet)


def test_an_excel_workbook_with_a_title(tmp_path):
    (tmp_path / "rows.csv").write_text("Harvest,Field2\n,\n" + CLEAN)
    gdal.VectorTranslate(str(tmp_path / "harvest.xlsx"), str(tmp_path / "rows.csv"))
    assert calibrated(tmp_path, tmp_path / "harvest.xlsx") == pytest.approx(SLOPE)


def test_the_names_that_a_dialog_shows_for_a_titled_sheet(tmp_path):
    (tmp_path / "harvest.csv").write_text("Harvest,,\n" + CLEAN.replace("\n", ",\n"))
    assert calibrated(
        tmp_path, tmp_path / "harvest.csv", HARVEST_ID_FIELD="Harvest", TARGET_FIELD="field_2"
    ) == pytest.approx(SLOPE)


def test_duplicate_ids_are_listed_and_left_out(tmp_path):
    (tmp_path / "harvest.csv").write_text(CLEAN + "12,0.9\n012,0.1\n")
    log = Log()
    assert calibrated(tmp_path, tmp_path / "harvest.csv", log) == pytest.approx(SLOPE)
    assert "More than once in the harvest sheet, and so left out: 12." in log.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"plot;share\n7;1,234\n8;12\n", "“1,234” in row 1 of the column “share” could be 1234 or 1.234"),
        (b"plot;share\n7;35 %\n8;0.2\n", "“0.2” in row 2.*no % sign"),
        (b"plot;share\n7;0.3\n8;o.2\n", "“o.2” in row 2.*not a number"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("plot,share\nprés 7,0.3\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_ambiguous_sheets_name_the_cause(tmp_path, content, message):
    (tmp_path / "harvest.csv").write_bytes(content)
    with pytest.raises(q.QgsProcessingException, match=message):
        calibrated(tmp_path, tmp_path / "harvest.csv")


def test_wide_digits_and_letters_are_the_usual_ones():
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    assert numbers(["62.4".translate(wide), "1"], "grams").tolist() == [62.4, 1]
    assert Categories.of(["A7", "A7", "a7".translate(wide), "07".translate(wide), 7]).codes.tolist() == [1, 1, 1, 0, 0]
