"""Plots of a fitted estimator or a result, for notebooks.

HoloViews takes seconds to import, so each function imports it when called.
"""

from typing import Any


def plot_importance(fitted: Any, top: int = 15) -> Any:
    """Bars of the columns' importance, with their 90% intervals.

    Parameters
    ----------
    fitted : estimator or result
        A fitted estimator of jumpforest's, or what `select_features` returns.
    top : int, default=15
        How many columns to show.

    Examples
    --------
    >>> from jumpforest.engine import JumpDiffusionRegressor, load_dataset
    >>> data = load_dataset("curve")
    >>> model = JumpDiffusionRegressor(n_chains=1, n_steps=10).fit(data.X, data.y)
    >>> type(plot_importance(model)).__name__
    'Overlay'
    """
    from jumpforest.explorer.tabs.results.effects import importance_bars

    return importance_bars(fitted.importances().head(top))


def plot_effect(fitted: Any, column: str | int, other: str | int | None = None) -> Any:
    """One column's effect as a curve with its band, or two columns' as a map.

    Parameters
    ----------
    fitted : estimator or result
        A fitted estimator of jumpforest's, or what `select_features` returns.
    column, other : str or int
        Input columns, by name or by place.

    Examples
    --------
    >>> from jumpforest.engine import JumpDiffusionRegressor, load_dataset
    >>> data = load_dataset("curve")
    >>> model = JumpDiffusionRegressor(n_chains=1, n_steps=10).fit(data.X, data.y)
    >>> type(plot_effect(model, 0)).__name__
    'Overlay'
    """
    from jumpforest.explorer.tabs.results.effects import effect_curve, effect_map

    return (effect_curve if other is None else effect_map)(fitted.effect(column, other))


def plot_contributions(fitted: Any, X: Any, row: int = 0) -> Any:
    """Bars of each column's part in one row's prediction.

    Parameters
    ----------
    fitted : estimator or result
        A fitted estimator of jumpforest's, or what `select_features` returns.
    X : array or data frame of shape (n_rows, n_columns)
        Rows with the columns that were fitted.
    row : int, default=0
        The row's place in X.

    Examples
    --------
    >>> from jumpforest.engine import JumpDiffusionRegressor, load_dataset
    >>> data = load_dataset("curve")
    >>> model = JumpDiffusionRegressor(n_chains=1, n_steps=10).fit(data.X, data.y)
    >>> type(plot_contributions(model, data.X, row=5)).__name__
    'Bars'
    """
    from jumpforest.explorer.tabs.results.effects import contribution_bars

    return contribution_bars(fitted.contributions(getattr(X, "iloc", X)[[row]]).iloc[0])


def plot_predictions(regressor: Any, X: Any, y: Any, coverage: float = 0.9) -> Any:
    """The observed target against its prediction, with each row's interval.

    Parameters
    ----------
    regressor : JumpDiffusionRegressor
        It must be fitted.
    X, y : array or data frame, and array
        Rows and their targets, best ones that it has not seen.
    coverage : float, default=0.9
        The share of new observations that an interval should hold.

    Examples
    --------
    >>> from jumpforest.engine import JumpDiffusionRegressor, load_dataset
    >>> data = load_dataset("curve")
    >>> model = JumpDiffusionRegressor(n_chains=1, n_steps=10).fit(data.X, data.y)
    >>> type(plot_predictions(model, data.X, data.y)).__name__
    'Overlay'
    """
    from jumpforest.explorer.tabs.results.effects import interval_plot

    return interval_plot(y, regressor.predict(X), regressor.predict_interval(X, coverage))
