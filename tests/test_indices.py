import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, band_names, made, pixels, raster
from swardmap.core.catalogue import index_catalogue
from swardmap.core.imagery.formula import Formulas, parse

OF_COLOUR = {
    **{"ExG": 0.75, "ExR": -0.233333, "ExGR": 0.983333, "CIVE": 18.488783, "COM": 6.904275, "COM2": 9.413737},
    **{"ExG_raw": 180, "ExR_raw": -56, "ExGR_raw": 236, "CIVE_raw": -52.89255, "COM_raw": 98.665935},
    **{"COM2_raw": 40.394510, "VEG": 2.670639, "NGRDI": 0.4, "NGBDI": 0.555556, "VDVI": 0.473684},
    **{"RGRI": 0.428571, "BGRI": 0.285714, "WI": 1.25, "RGBRI": 0.357143, "RGBVI": 0.781818},
}
OF_REFLECTANCE = {
    **{"NDVI": 0.851852, "GNDVI": 0.694915, "CIg": 4.555556, "EVI": 0.759076, "GARI": 0.647446},
    **{"MCARI": 0.69, "MSAVI": 0.717157, "SR": 2.5, "NDRE": 0.3 / 0.7},
}
FIVE_BANDS = ["Blue", "Green", "Red", "Red edge", "NIR"]
REFLECTANCE = np.array([0.03, 0.09, 0.04, 0.20, 0.50], np.float32)[:, None, None]


@pytest.fixture
def leaf(tmp_path):
    return raster(tmp_path / "leaf.tif", np.array([60, 140, 40], np.uint8)[:, None, None])


@pytest.fixture
def five(tmp_path):
    return raster(tmp_path / "five.tif", REFLECTANCE, FIVE_BANDS)


def indices(**parameters):
    path = made("vegetationindices", **parameters)
    return dict(zip(band_names(path), pixels(path).ravel()))


def test_every_index_has_a_worked_example():
    assert set(index_catalogue()) == {*OF_COLOUR, *OF_REFLECTANCE}


def test_colour_examples(leaf):
    assert indices(INPUT=leaf, INDICES=list(OF_COLOUR)) == pytest.approx(OF_COLOUR, rel=3e-6)


def test_reflectance_examples(five):
    assert indices(INPUT=five, INDICES=list(OF_REFLECTANCE)) == pytest.approx(OF_REFLECTANCE, rel=3e-6)


def test_disputed_coefficients(leaf, five):
    assert indices(INPUT=leaf, INDICES=["ExR", "ExR_raw"], EXR_COEFFICIENT=1.3) == pytest.approx(
        {"ExR": -0.258333, "ExR_raw": -62}, rel=3e-6
    )
    assert indices(INPUT=five, INDICES=["GARI"], GARI_GAMMA=1) == pytest.approx({"GARI": 2 / 3})


def test_left_empty_gives_the_studys_indices_that_the_bands_allow(tmp_path, leaf, five):
    assert list(indices(INPUT=leaf)) == ["ExG", "ExR", "ExGR", "NGRDI"]
    assert set(indices(INPUT=five)) == {"ExG", "ExR", "ExGR", "NGRDI", *OF_REFLECTANCE} - {"NDRE"}
    no_blue = raster(tmp_path / "mavic.tif", REFLECTANCE[1:], FIVE_BANDS[1:])
    assert set(indices(INPUT=no_blue)) == {"NGRDI", "NDVI", "GNDVI", "CIg", "MCARI", "MSAVI", "SR"}


def test_ten_bands_use_the_usual_one_of_each_pair(tmp_path):
    names = [
        "Blue-444",
        "Blue",
        "Green-531",
        "Green",
        "Red-650",
        "Red",
        "Red edge-705",
        "Red Edge",
        "Red edge-740",
        "NIR",
    ]
    values = np.array([0.02, 0.03, 0.07, 0.09, 0.05, 0.04, 0.20, 0.25, 0.4, 0.5], np.float32)[:, None, None]
    ten = raster(tmp_path / "ten.tif", values, names)
    expected = {"EVI": 0.759076, "MCARI": 0.69, "SR": 2.0}
    assert indices(INPUT=ten, INDICES=list(expected)) == pytest.approx(expected, rel=3e-6)
    assert indices(INPUT=ten, INDICES=["SR"], BANDS="rededge=9") == pytest.approx({"SR": 1.25})


def test_whole_number_reflectance_needs_its_scale_only_where_the_formula_does(tmp_path):
    stored = raster(tmp_path / "in.tif", np.round(REFLECTANCE * 10000).astype(np.uint16), FIVE_BANDS)
    assert indices(INPUT=stored, INDICES=["NDVI"]) == pytest.approx({"NDVI": 0.851852})
    with pytest.raises(QgsProcessingException, match="VALUE_SCALE"):
        indices(INPUT=stored, INDICES=["EVI"])
    log = Log()
    assert "EVI" not in indices(log=log, INPUT=stored)
    assert "EVI, MCARI, MSAVI are left out" in log.text
    assert indices(INPUT=stored, INDICES=list(OF_REFLECTANCE), VALUE_SCALE=10000) == pytest.approx(
        OF_REFLECTANCE, rel=3e-6
    )


def test_own_formulas(five):
    formulas = 'SAVI = 1.5*(N - R)/(nir + Red + 0.5); b4^2; twice = 2*NDVI; edge = max("Red edge", red_edge/2)'
    expected = {"SAVI": 1.5 * 0.46 / 1.04, "formula": 0.04, "twice": 2 * 0.46 / 0.54, "edge": 0.2}
    assert indices(INPUT=five, FORMULA=formulas) == pytest.approx(expected)


def test_an_undefined_index_is_nodata_in_its_own_band_only(tmp_path):
    yellow = raster(tmp_path / "in.tif", np.array([100, 100, 40], np.uint8)[:, None, None])
    found = indices(INPUT=yellow, INDICES=["WI", "RGRI"])
    assert np.isnan(found["WI"])
    assert found["RGRI"] == 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("open('x')", "cannot contain"),
        ("red.real", "cannot contain"),
        ("0,5 * red", "decimal point"),
        ("(red", "brackets"),
        ("swir / red", "no band or index"),
        ("nir / red", "needs a nir band"),
        ("-" * 200 + "red", "nested"),
        ("red+" * 600 + "1", "longer than"),
    ],
)
def test_bad_formulas_say_why(leaf, formula, message):
    with pytest.raises(QgsProcessingException, match=message):
        indices(INPUT=leaf, FORMULA=formula)


def _combine(parts):
    (left, a), sign, (right, b) = parts
    return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b}[sign]


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    st.recursive(
        st.sampled_from([("x", 3), ("2", 2), ("x^2", 9), ("-x", -3)]),
        lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(_combine),
        max_leaves=7,
    )
)
def test_formulas_agree_with_whole_number_arithmetic(case):
    text, expected = case
    assert Formulas([parse(text, lambda _: ("band", 0))])(np.full((1, 1, 1), 3, np.float32)).item() == expected
