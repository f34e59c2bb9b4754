"""The SwardMap toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .describe.context_features import ContextFeatures
from .describe.explore_classes import ExploreClasses
from .describe.object_texture import ObjectTexture
from .describe.shape_indices import ShapeIndices
from .describe.zonal_statistics import ZonalStatistics
from .framework import settings
from .framework.base import ICON
from .learn.assess_accuracy import AssessAccuracy
from .learn.class_map import ClassMap
from .learn.classify import Classify
from .learn.compare_classifiers import CompareClassifiers
from .learn.label_objects import LabelObjects
from .learn.predict_values import PredictValues
from .learn.select_features import SelectFeatures
from .learn.train_classifier import TrainClassifier
from .learn.train_regressor import TrainRegressor
from .prepare.canopy_height import CanopyHeight
from .prepare.cell_grid import CellGrid
from .prepare.his import His
from .prepare.plot_grid import PlotGrid
from .prepare.stack_rasters import StackRasters
from .prepare.terrain_model import TerrainModel
from .prepare.texture import Texture
from .prepare.vegetation_indices import VegetationIndices
from .quantify.calibrate_dry_matter import CalibrateDryMatter
from .quantify.cover_fraction import CoverFraction
from .quantify.spray_zones import SprayZones
from .quantify.summarise_trial import SummariseTrial
from .segment.compare_segmentations import CompareSegmentations
from .segment.estimate_scale import EstimateScale
from .segment.mean_shift import MeanShift
from .segment.multiresolution import Multiresolution
from .setup.check_installation import CheckInstallation
from .setup.example_data import ExampleData
from .workflows.apply_model import ApplyModel
from .workflows.biomass_change import BiomassChange
from .workflows.clover_fraction import CloverFraction
from .workflows.clover_grid import CloverGrid
from .workflows.crop_parcels import CropParcels
from .workflows.learn_from_harvest import LearnFromHarvest
from .workflows.map_biomass import MapBiomass
from .workflows.map_species import MapSpecies
from .workflows.map_weed_density import MapWeedDensity
from .workflows.wetland_vegetation import WetlandVegetation

ALGORITHMS = (
    CloverFraction,
    StackRasters,
    His,
    VegetationIndices,
    TerrainModel,
    CanopyHeight,
    Texture,
    PlotGrid,
    CellGrid,
    MeanShift,
    Multiresolution,
    EstimateScale,
    ZonalStatistics,
    ShapeIndices,
    ObjectTexture,
    LabelObjects,
    TrainClassifier,
    Classify,
    ClassMap,
    CoverFraction,
    ContextFeatures,
    ExploreClasses,
    CompareSegmentations,
    AssessAccuracy,
    PredictValues,
    CalibrateDryMatter,
    SummariseTrial,
    MapSpecies,
    LearnFromHarvest,
    ApplyModel,
    CloverGrid,
    CompareClassifiers,
    SelectFeatures,
    WetlandVegetation,
    CropParcels,
    TrainRegressor,
    MapBiomass,
    BiomassChange,
    MapWeedDensity,
    SprayZones,
    ExampleData,
    CheckInstallation,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "swardmap"

    def name(self) -> str:
        return "SwardMap"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def load(self) -> bool:
        settings.register(self.name(), self.icon())
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        settings.unregister()

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]
