"""The exact objective: minus the log evidence of a linear or logistic model on the forest."""
