"""Importance, effect curves and Shapley values."""
