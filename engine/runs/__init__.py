"""The record of any trans-dimensional run, and its diagnostics. Nothing here knows of trees."""
