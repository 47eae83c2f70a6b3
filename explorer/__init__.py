"""The app and the command line. Both drive the engine and compute no mathematics."""

from jumpforest.explorer.notebook_plots import (
    plot_contributions,
    plot_effect,
    plot_importance,
    plot_predictions,
)
from jumpforest.explorer.serving.notebook import explore

__all__ = ["explore", "plot_contributions", "plot_effect", "plot_importance", "plot_predictions"]
