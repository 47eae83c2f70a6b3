"""Tests of whether a chain's moves, energies and loss are right."""
