"""From a grid of cells to numeric features and a target."""
