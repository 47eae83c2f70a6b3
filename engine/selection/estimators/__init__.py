"""The scikit-learn faces of a fit."""
