"""A selection with its cross-validation, and the files that hold runs and results."""
