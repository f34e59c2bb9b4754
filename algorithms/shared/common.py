"""The parameters that several dialogs have, so that each is named and explained once."""

from __future__ import annotations

from typing import Any

from ...core.learning.classifiers import CLASSIFIERS
from ...core.learning.regressors import REGRESSORS
from ...core.learning.tuning import Tuning
from ..framework import parameters as p

ENGINES = ("builtin", "otb", "otb_classic")
LABEL_RULES = ("majority", "within", "intersects")


def band_meanings() -> list[Any]:
    return [
        p.string(
            "BANDS",
            "Band roles",
            "Such as red=3,green=2,blue=1,rededge=4,nir=5. Needed only when the file does not name its bands.",
            advanced=True,
        ),
        p.number(
            "VALUE_SCALE",
            "Value of 100 % reflectance",
            "Such as 32768 or 10000, for reflectance stored as whole numbers. The bands are divided by it.",
            *(None, 1e-6, 1e10),
            advanced=True,
        ),
    ]


def mask() -> Any:
    return p.layer("MASK", "Only inside", "Polygons, such as the plots. The rest is left out.", optional=True)


def mean_shift(advanced: bool = False) -> list[Any]:
    return [
        p.integer(
            "SPATIAL_RADIUS",
            "Spatial radius (pixels)",
            "How far a pixel looks for others like it. The time grows with its square.",
            *(10, 1, 100, advanced),
        ),
        p.number(
            "RANGE_RADIUS",
            "Range radius (band values)",
            "How different two pixels may be and still count as alike. Left empty, it is a tenth of the "
            "image's spread, and the log gives it.",
            *(None, 1e-9, 1e9, advanced),
        ),
        p.integer(
            "MIN_SIZE",
            "Smallest segment (pixels)",
            "Smaller regions join their most similar neighbour. About a leaflet's area works well.",
            *(30, 1, 10_000, advanced),
        ),
        engine(advanced),
    ]


def engine(advanced: bool) -> Any:
    return p.choice(
        "ENGINE",
        "Engine",
        "“builtin” gives the segments of Orfeo ToolBox's LargeScaleMeanShift, much faster. “otb” runs that "
        "application itself and “otb_classic” its Segmentation. Both need OTB installed.",
        ENGINES,
        advanced,
    )


def patches() -> list[Any]:
    return [
        p.layer(
            "LABELS",
            "Training patches",
            "Polygons drawn around patches of one class, or points on them.",
            p.POLYGONS + p.POINTS,
        ),
        p.column("CLASS_FIELD", "Class column", "The patches' column with the class name or code.", "LABELS", "class"),
    ]


def group_field() -> Any:
    return p.string(
        "GROUP_FIELD",
        "Group column",
        "The column, of the plots or else of the patches, whose groups are held out whole in validation: "
        "replicate, field or date. Left empty, each plot is a group, or with under three plots each block of ground.",
    )


def not_vegetation(more: str = "", advanced: bool = False) -> Any:
    return p.string(
        "NOT_VEGETATION",
        "Classes that are not vegetation",
        "Such as soil,litter. The share_ columns leave them out. A model and its maps remember them." + more,
        advanced=advanced,
    )


def folds(least: int = 0) -> Any:
    return p.integer(
        "FOLDS", "Folds", "For cross-validation." + " 0 turns it off." * (least == 0), 5, least, 100, advanced=True
    )


def tuning() -> list[Any]:
    return [
        p.integer("TREES", "Trees", "In a random forest.", Tuning().trees, 1, 5000, advanced=True),
        seed(),
    ]


def seed(default: int = 0) -> Any:
    return p.integer(
        "SEED", "Random seed", "The same seed gives the same result.", default, 0, 2**31 - 1, advanced=True
    )


def model_output() -> Any:
    return p.file_output("OUTPUT_MODEL", "Model", "The trained model, to use on other images.", p.MODEL_FILES)


def report_outputs() -> list[Any]:
    return [
        p.file_output("OUTPUT_REPORT", "Report", "One self-contained web page.", "HTML files (*.html)"),
        p.file_output("OUTPUT_METRICS", "Metrics", "The report's figures, for scripts.", "JSON files (*.json)", False),
    ]


def accuracy_figures() -> list[Any]:
    return [p.figure("OVERALL_ACCURACY", "Overall accuracy"), p.figure("KAPPA", "Kappa")]


def labelled_objects() -> list[Any]:
    return [
        p.layer("INPUT", "Labelled objects", "A layer or table with a class and measurements.", p.ANY_TABLE),
        p.column("CLASS_FIELD", "Class column", "Rows without a class are skipped.", "INPUT", "label"),
        p.columns(
            "FEATURES",
            "Features",
            "Left empty, the measured columns: never an id, a label, a group or an earlier prediction.",
            "INPUT",
        ),
        p.column(
            "GROUP_FIELD",
            "Group column",
            "Its groups are held out whole: replicate, field or date. Left empty, the column “group” if it is "
            "filled, else blocks of ground.",
            "INPUT",
            optional=True,
        ),
    ]


def label_rule(advanced: bool = False) -> Any:
    return p.choice(
        "RULE",
        "Rule",
        "How much of an object one class must cover: half (“majority”), all (“within”) or any part "
        "(“intersects”). A point labels the object that it lies in.",
        LABEL_RULES,
        advanced,
    )


def classifier(default: str = "random_forest") -> Any:
    return p.choice(
        "METHOD",
        "Method",
        "The first five are those of the clover, wetland and crop studies. “linear” carries over best to other days, "
        "“blend” averages it with “boosting”, and “auto” tries those three and the forest inside each fold.",
        list(CLASSIFIERS),
        default=default,
    )


def validation(default: str = "folds", tune: bool = False) -> list[Any]:
    return [
        p.flag("TUNE", "Tune by grid search", "Inside each fold, so it takes many times as long.", tune, True),
        p.choice(
            "VALIDATION",
            "Validation",
            "“folds” holds out groups or blocks of ground. “split” holds out 30 % of each class at random, as the "
            "crop study does for parcels.",
            ["folds", "split"],
            advanced=True,
            default=default,
        ),
        folds(),
    ]


def test_samples() -> list[Any]:
    return [
        p.layer(
            "TEST",
            "Test samples",
            "Scored instead of folds: a layer with the same features, or points, whose objects are not trained on.",
            p.ANY_TABLE,
            optional=True,
        ),
        p.column(
            "TEST_CLASS_FIELD",
            "Test samples' class column",
            "Left empty, the same as in training.",
            "TEST",
            optional=True,
            advanced=True,
        ),
    ]


def calibration() -> Any:
    return p.model(
        "CALIBRATION", "Calibration", "From “Calibrate dry matter”. It adds prediction, lower and upper.", True
    )


def value_figures() -> list[Any]:
    return [p.figure("R2", "R²"), p.figure("RMSE", "Root mean square error"), p.figure("MAE", "Mean absolute error")]


def total_fields(of: str) -> Any:
    return p.columns(
        "TOTAL_FIELDS", "Divided by the sum of", "For weights: the columns of all fractions, the target's too.", of
    )


def merge() -> Any:
    return p.string(
        "MERGE",
        "Merge classes",
        "Such as broadleaves = clover, plantain, weed. Separate several with semicolons.",
        advanced=True,
    )


def regressor(advanced: bool = False) -> Any:
    text = "“auto” takes the simplest method that is as good as the best. “linear” does so among the last four."
    return p.choice("METHOD", "Method", text, list(REGRESSORS), advanced)


def score_order(more: str = "", advanced: bool = False) -> Any:
    text = "For scores that are names, from the fewest weeds to the most: absent, low, medium, high, very high."
    return p.string("SCORE_ORDER", "Order of the scores", text + more, advanced=advanced)
