"""The paper's objective: the mean loss of classifiers on random subsets of the forest."""
