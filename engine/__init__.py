"""The mathematics of jumpforest. Nothing here imports Panel, Bokeh or HoloViews.

The names in `__all__` are the public interface. The modules below are not part of it.
"""

from jumpforest.engine.density.classifier import DensityClassifier
from jumpforest.engine.density.discriminant.estimator import ProjectionPursuitDiscriminant
from jumpforest.engine.density.kernels.parzen import ParzenDensity
from jumpforest.engine.density.kernels.support_vector import SupportVectorDensity
from jumpforest.engine.density.pursuit.estimator import ProjectionPursuitDensity
from jumpforest.engine.forest.chain.chain import Chain
from jumpforest.engine.forest.chain.events import Jump, Move, Step
from jumpforest.engine.forest.checks.check import check_chain
from jumpforest.engine.forest.diagnostics.studies import diagnose, sweep
from jumpforest.engine.forest.features.trees import Forest, Tree
from jumpforest.engine.forest.plugins.custom import CustomEnergy, CustomLoss, CustomMove
from jumpforest.engine.forest.plugins.errors import PluginError
from jumpforest.engine.forest.plugins.likelihoods import CustomLikelihood
from jumpforest.engine.forest.settings import Settings
from jumpforest.engine.runs.frames import RunRecord
from jumpforest.engine.selection.estimators.classifier import JumpDiffusionClassifier
from jumpforest.engine.selection.estimators.regressor import JumpDiffusionRegressor
from jumpforest.engine.selection.estimators.selector import JumpDiffusionSelector
from jumpforest.engine.selection.fitting.objective_choice import suggest_settings
from jumpforest.engine.selection.results.select import select_features
from jumpforest.engine.storage.saved import open_run, read_record, resume_chain
from jumpforest.engine.tables.dataset import DataError, Dataset
from jumpforest.engine.tables.datasets.catalogue import load_dataset
from jumpforest.engine.tables.reading import read_dataset

__all__ = [
    "Chain",
    "CustomEnergy",
    "CustomLikelihood",
    "CustomLoss",
    "CustomMove",
    "DataError",
    "Dataset",
    "DensityClassifier",
    "Forest",
    "Jump",
    "JumpDiffusionClassifier",
    "JumpDiffusionRegressor",
    "JumpDiffusionSelector",
    "Move",
    "ParzenDensity",
    "PluginError",
    "ProjectionPursuitDensity",
    "ProjectionPursuitDiscriminant",
    "RunRecord",
    "Settings",
    "Step",
    "SupportVectorDensity",
    "Tree",
    "check_chain",
    "diagnose",
    "load_dataset",
    "open_run",
    "read_dataset",
    "read_record",
    "resume_chain",
    "select_features",
    "suggest_settings",
    "sweep",
]
