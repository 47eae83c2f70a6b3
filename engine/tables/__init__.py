"""Labelled tables: generated, bundled, downloaded or read from a file."""
