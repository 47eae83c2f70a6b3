"""What a fit does not owe to its spelling: importances, effect curves and the parts of a row."""
