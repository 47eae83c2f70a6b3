"""The app and the command line. Both drive the engine and compute no mathematics."""

from jumpforest.explorer.app.notebook import explore
from jumpforest.explorer.app.notebook_plots import (
    plot_contributions,
    plot_effect,
    plot_importance,
    plot_predictions,
)

__all__ = ["explore", "plot_contributions", "plot_effect", "plot_importance", "plot_predictions"]
