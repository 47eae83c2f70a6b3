"""A fit repeated inside folds, as `select_features`, the Results tab and the command run it."""
