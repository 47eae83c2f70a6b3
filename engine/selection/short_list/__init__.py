"""Greedy selection of a few features from all that the chains visited."""
