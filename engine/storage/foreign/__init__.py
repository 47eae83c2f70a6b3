"""Readers of the runs that other programs keep."""
