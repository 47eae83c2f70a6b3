"""The mathematics of jumpforest. Nothing here imports Panel, Bokeh or HoloViews.

The names in `__all__` are the public interface. The modules below are not part of it.
"""

from jumpforest.engine.chain.chain import Chain
from jumpforest.engine.chain.events import Jump, Move, Step
from jumpforest.engine.chain.settings import Settings
from jumpforest.engine.chain.suggestions import suggest_settings
from jumpforest.engine.chain.trees import Forest, Tree
from jumpforest.engine.data.catalogue import load_dataset
from jumpforest.engine.data.dataset import DataError, Dataset
from jumpforest.engine.selection.classifier import JumpDiffusionClassifier
from jumpforest.engine.selection.selector import JumpDiffusionSelector

__all__ = [
    "Chain",
    "DataError",
    "Dataset",
    "Forest",
    "Jump",
    "JumpDiffusionClassifier",
    "JumpDiffusionSelector",
    "Move",
    "Settings",
    "Step",
    "Tree",
    "load_dataset",
    "suggest_settings",
]
