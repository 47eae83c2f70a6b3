"""The chain as scikit-learn estimators."""
