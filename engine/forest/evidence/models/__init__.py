"""The evidence of a forest under each likelihood."""
