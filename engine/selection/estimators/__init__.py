"""The selector, the classifier and the regressor, for scikit-learn."""
