"""Views that need only a record, and so can draw any trans-dimensional chain."""
