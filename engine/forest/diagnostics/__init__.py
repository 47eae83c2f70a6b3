"""Several chains on one problem, and whether they agree."""
