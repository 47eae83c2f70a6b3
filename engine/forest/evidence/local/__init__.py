"""Cheap blind jumps that change one tree, many of them in one compiled sweep."""
