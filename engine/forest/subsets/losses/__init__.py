"""The classifiers whose error g(ω) drives the chain."""
