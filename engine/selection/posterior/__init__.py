"""What the chains' draws say: probabilities and predictions."""
