"""Columns, their products, and the names of both."""
